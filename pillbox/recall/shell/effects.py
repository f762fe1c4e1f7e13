"""Following a command line from program to program, and judging its result by what it ran."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from pillbox.recall.event import (
    MAX_PATH,
    MAX_TOUCHES,
    Event,
    Touch,
    is_file_rather_than_folder,
    join_code,
    line_range,
    usable,
)
from pillbox.recall.payloads import CommandResult
from pillbox.recall.shell.programs import (
    READERS,
    SEARCHERS,
    STANDARD_INPUT,
    changed_files,
    program_touches,
    split_arguments,
)
from pillbox.recall.shell.syntax import Command, split_commands

SHELLS = {"bash", "sh", "zsh", "dash", "pwsh", "powershell"}
_MOST_INNER_SHELLS = 8
_MOST_PLACES = 20
# Words that stand before the program that is really run.
PREFIXES = {
    *("sudo", "env", "command", "exec", "time", "nice", "nohup", "timeout", "xargs", "uvx", "npx"),
    *("if", "then", "elif", "else", "while", "until", "do", "!", "{"),
}
FOLDER_CHANGERS = {"cd", "pushd", "popd", "set-location"}
# What these print is the project's text, or text about it, and may mention errors without being one.
PRINTERS = {
    *READERS,
    *("ls", "find", "fd", "tree", "pwd", "echo", "printf", "wc", "sort", "uniq", "cut", "tr", "diff", "jq", "tee"),
    *("stat", "file", "which", "get-childitem", "true", "test", "[", "[[", "set", "export", "for", "done", "fi", "}"),
}
PRINTING_SUBCOMMANDS = {
    "git": {"diff", "log", "show", "grep", "blame", "status", "ls-files", "cat-file", "rev-parse"},
    "pillbox": {"search", "context", "history", "why", "review", "diff", "status", "pill show", "prescription show"},
}
STORING_SUBCOMMANDS = {"pill store", "pill edit", "prescription close"}
COMMIT_SUMMARY = r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,64}\] "
COMMIT_REFUSALS = ("nothing to commit", "nothing added to commit", "no changes added to commit", "fatal: ", "error: ")


def describe_command(event: Event, text: str, folder: str, result: CommandResult) -> Event:
    """`event` with what the command did. `folder` is where it started, if not in the event's folder."""
    effects = Effects(event.folder)
    effects.follow(text, folder)
    if effects.search_folders:
        from pillbox.recall.searches import with_printed_lines

        effects.touches = with_printed_lines(effects.touches, result.output, event.folder, effects.search_folders)
    touches = usable(effects.touches)
    if effects.pillbox_words:
        event = event._replace(exchange="\n".join([*effects.pillbox_words, result.output]))
    if effects.only_prints:
        # A search that finds nothing exits with 1, but it has read its files.
        return event if result.failed and not effects.search_folders else event._replace(touches=touches)
    may_have_failed = result.failed is not False or effects.hides_exit_code
    return event._replace(
        touches=touches,
        output=result.output if may_have_failed else "",
        failed=bool(result.failed),
        committed=effects.commits and _commit_succeeded(result, effects.commits_quietly),
        stored=effects.stores and not result.failed,
    )


def describe_coming_command(event: Event, text: str, folder: str) -> Event:
    """`event` with the files that the command will change. The files and folders that it works on count as read."""
    effects = Effects(event.folder)
    effects.follow(text, folder)
    places = dict.fromkeys(path for path in effects.places if path != os.curdir)
    worked_on = [Touch(path) for path in places if os.path.exists(os.path.join(event.folder, path))]
    return event._replace(command=text, touches=usable([*_expanded(effects.changed, event.folder), *worked_on]))


def _expanded(paths: list[str], event_folder: str) -> Iterator[Touch]:
    for path in paths[:MAX_TOUCHES]:
        found = [path]
        if "*" in path or "?" in path:
            import glob

            found = list(islice(glob.iglob(path, root_dir=event_folder or None), MAX_TOUCHES))
        yield from (Touch(file, edited=True) for file in found)


def _commit_succeeded(result: CommandResult, quiet: bool) -> bool:
    # Git's own summary counts for more than the exit code, which may be that of a push after it.
    if re.search(COMMIT_SUMMARY, result.output):
        return True
    if result.failed or any(refusal in result.output for refusal in COMMIT_REFUSALS):
        return False
    return result.failed is False or quiet or not result.output


class Effects:
    """What a command line does, gathered as it is followed."""

    def __init__(self, event_folder: str) -> None:
        self.event_folder = event_folder
        self.inner_shells = 0
        self.touches: list[Touch] = []
        # The files, or globs, that it may change. That includes moves and removals, which are no `touches`.
        self.changed: list[str] = []
        # The folders in which it runs, and the words that may be paths, as in `make -C api`.
        self.places: list[str] = []
        self.only_prints = True
        # Where each search ran, which is where the paths that it prints start.
        self.search_folders: list[str] = []
        # `pytest | tail` and `make || true` exit with 0 whatever happened.
        self.hides_exit_code = False
        self.commits = False
        self.commits_quietly = False
        self.stores = False
        # What the command line gives to Pillbox itself.
        self.pillbox_words: list[str] = []

    def follow(self, text: str, folder: str | None) -> None:
        """`folder` is absolute or from the event's folder. It is None after a `cd` to somewhere unknown."""
        outer_folders: list[str | None] = []
        piped: list[Touch] = []
        for command in split_commands(text):
            program, words = _program_and_arguments(command.words)
            touches: list[Touch] = []
            if program in FOLDER_CHANGERS:
                folder = self._change_folder(folder, words)
            elif (script := inner_script(program, words, command.heredoc)) and self.inner_shells < _MOST_INNER_SHELLS:
                self.inner_shells += 1
                self.follow(script, folder)
                self.hides_exit_code |= command.separator in ("|", "||")
            else:
                touches = self._files(command, program, words, folder, piped)
                self._note_program(command, program, words, touches)
                changed = [*changed_files(program, words, command.heredoc), *command.output_files][:MAX_TOUCHES]
                self.changed += [path for name in changed if (path := _resolve(folder, name, unknown="$`{\n\0"))]
                places = ["."] if program in PRINTERS else [".", *command.words[:_MOST_PLACES]]
                self.places += [path for name in places if (path := _resolve(folder, name))]
                is_search = program in SEARCHERS or (program == "git" and words[:1] == ["grep"])
                if is_search and folder is not None and folder not in self.search_folders:
                    self.search_folders.append(folder)

            # A file that is piped on counts once, with the lines or the pattern that the next program picks out.
            if not any(touch.path == read.path for touch in touches for read in piped):
                self.touches += piped
            piped = [touch for touch in touches if not touch.edited] if command.separator == "|" else []
            self.touches += [touch for touch in touches if touch.edited or not piped]

            if command.separator == "(":
                outer_folders.append(folder)
            elif command.separator == ")" and outer_folders:
                folder = outer_folders.pop()
        self.touches += piped

    def _change_folder(self, folder: str | None, words: list[str]) -> str | None:
        operands = split_arguments(words, "").operands
        target = _resolve(folder, operands[0]) if operands else None
        if target is None or os.path.isabs(target):
            return target
        # Claude Code's shell stays where `cd` took it, so the event's folder may already be the new one.
        if self.event_folder.endswith(os.sep + target) and not os.path.isdir(os.path.join(self.event_folder, target)):
            return ""
        return target

    def _files(
        self, command: Command, program: str, words: list[str], folder: str | None, piped: list[Touch]
    ) -> list[Touch]:
        if len(self.touches) >= MAX_TOUCHES:
            return []
        inputs = [Touch(path) for name in command.input_files if (path := _resolve(folder, name))] or piped
        touches = []
        for touch in program_touches(program, words, command.heredoc)[:MAX_TOUCHES]:
            if touch.path == STANDARD_INPUT:
                touches += [_narrow(read, touch) for read in inputs]
            elif (path := _resolve(folder, touch.path)) and (
                program not in SEARCHERS or is_file_rather_than_folder(os.path.join(self.event_folder, path))
            ):
                touches.append(touch._replace(path=path))
        code = join_code(words if program in ("echo", "printf") else [command.heredoc])
        written = [Touch(path, True, None, code) for name in command.output_files if (path := _resolve(folder, name))]
        return (touches + written)[:MAX_TOUCHES]

    def _note_program(self, command: Command, program: str, words: list[str], touches: list[Touch]) -> None:
        if not program:
            return
        prints = program in PRINTERS
        if program in PRINTING_SUBCOMMANDS:
            arguments = split_arguments(words, "-C -c -m --git-dir --work-tree --bottle")
            subcommands = {" ".join(arguments.operands[:1]), " ".join(arguments.operands[:2])}
            prints = bool(subcommands & PRINTING_SUBCOMMANDS[program]) or bool(arguments.values("--help", "-h"))
            if program == "git" and "commit" in subcommands and not prints and not arguments.values("--dry-run"):
                self.commits = True
                self.commits_quietly = bool(arguments.values("-q", "--quiet"))
            if program == "pillbox":
                self.pillbox_words += [*words, command.heredoc]
                self.stores |= bool(subcommands & STORING_SUBCOMMANDS) and not prints
        if not prints or any(touch.edited for touch in touches):
            self.only_prints = False
            self.hides_exit_code |= command.separator in ("|", "||")


def program_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _program_and_arguments(words: list[str]) -> tuple[str, list[str]]:
    for position, word in enumerate(words):
        name = program_name(word)
        # Such as the 5s of `timeout 5s`, or the -m of `python -m pillbox`.
        belongs_to_prefix = position > 0 and (word.startswith("-") or word[:1].isdecimal() or word == "run")
        is_runner = name.startswith(("python", "uv", "poetry")) and words[position + 1 : position + 2] in (
            ["-m"],
            ["run"],
        )
        if not (name in PREFIXES or is_assignment(word) or belongs_to_prefix or is_runner):
            return name, words[position + 1 :]
    return "", []


def inner_script(program: str, words: list[str], heredoc: str) -> str:
    """The text that `bash -lc`, `pwsh -Command`, `eval` or `sh <<END` is given to run."""
    if program == "eval":
        return " ".join(words)
    if program in SHELLS:
        for position, word in enumerate(words[:-1]):
            if word.lower() == "-command":
                return " ".join(words[position + 1 :])
            if word.startswith("-") and not word.startswith("--") and word.endswith("c"):
                return words[position + 1]
        if all(word.startswith("-") for word in words):
            return heredoc
    return ""


def _resolve(folder: str | None, path: str, unknown: str = "$`*?{\n") -> str | None:
    """None for a device, and for a name with an `unknown` sign, which only the shell could expand."""
    if not path or path == STANDARD_INPUT or path.startswith(("~", "/dev/")) or any(sign in path for sign in unknown):
        return None
    if not os.path.isabs(path):
        if folder is None:
            return None
        path = os.path.join(folder, path)
    return os.path.normpath(path) if len(path) <= MAX_PATH else None


def _narrow(read: Touch, selection: Touch) -> Touch:
    """The part of a piped file that the next program keeps."""
    lines = read.lines
    # After a search, the lines in the pipe are no longer counted as in the file.
    if selection.lines and not read.code:
        first, last = selection.lines
        if lines:
            first, last = lines[0] + first - 1, min(lines[1], lines[0] + last - 1)
        lines = line_range(first, last)
    printed = selection.printed if read.printed is None else read.printed
    return read._replace(lines=lines, code=read.code or selection.code, printed=printed)
