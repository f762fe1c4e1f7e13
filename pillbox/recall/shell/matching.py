"""Whether a command line runs the command that a pill's `before_commands` names."""

from collections.abc import Iterator, Sequence

from pillbox.recall.shell.effects import (
    FOLDER_CHANGERS,
    PREFIXES,
    PRINTERS,
    PRINTING_SUBCOMMANDS,
    inner_script,
    is_assignment,
    program_name,
)
from pillbox.recall.shell.syntax import split_commands

_MOST_PROGRAMS = 20
_MOST_SCRIPTS = 30
# Their operands are never programs.
_RUN_NOTHING = {*PRINTERS, *FOLDER_CHANGERS, "rm", "cp", "mv", "mkdir", "touch", "man", "pgrep", "pkill"}
# For these, `npm test` and `npm run test` are one command.
_SCRIPT_RUNNERS = {"npm", "pnpm", "yarn", "bun"}


class CommandLine:
    def __init__(self, text: str) -> None:
        # For each program that the line may run, the arguments of each of its runs.
        self._runs: dict[str, list[list[str]]] = {}
        self._inner_shells = 0
        self._text = text.lower()
        self._follow(text)

    def runs(self, entry: str) -> bool:
        """The entry's operands must come first, in their order. Its options may stand anywhere."""
        # People write an entry as they would a client's permission: `git push *`, or `Bash(git push:*)`.
        if entry.startswith("Bash("):
            entry = entry.removeprefix("Bash(").removesuffix(")")
        entry = entry.removesuffix(":*").removesuffix(" *")
        # Most entries are ruled out before they are parsed, by a plain program or subcommand that the line lacks.
        for word in entry.lower().replace(" run ", " ").split()[:2]:
            if word.replace("-", "").isalnum() and word[0] != "-" and word.rstrip("0123456789") not in self._text:
                return False
        commands = [_without_assignments(command.words) for command in split_commands(entry)]
        wanted = [words for words in commands if words]
        return bool(wanted) and all(self._has_run(_unversioned(words[0]), words[1:]) for words in wanted)

    def _has_run(self, program: str, wanted: list[str]) -> bool:
        options = [word for word in wanted if word.startswith("-")]
        operands = [word for word in wanted if not word.startswith("-")]
        return any(
            all(_has_option(given, option) for option in options) and _starts_with(program, given, operands)
            for given in self._runs.get(program, [])
        )

    def _follow(self, text: str) -> None:
        for command in split_commands(text):
            scripts = list(command.substitutions)
            for place in list(_places_of_programs(command.words))[:_MOST_PROGRAMS]:
                program, arguments = command.words[place], command.words[place + 1 :]
                self._runs.setdefault(_unversioned(program), []).append(arguments)
                scripts.append(inner_script(program_name(program), arguments, command.heredoc))
            for script in filter(None, scripts):
                if self._inner_shells < _MOST_SCRIPTS:
                    self._inner_shells += 1
                    self._follow(script)


def _places_of_programs(words: list[str]) -> Iterator[int]:
    """Any program may be a wrapper, unless it only prints. So its first operand may be a program too, as in `npx jest`.

    A later one is not, as in `pip install pytest`, unless `run` or `exec` starts the count again.
    """
    remaining, has_ended = 2, False
    for place, word in enumerate(words):
        if word in ("-exec", "-execdir"):
            remaining, has_ended = 2, False
        if has_ended or word.startswith("-") or is_assignment(word):
            continue
        name = program_name(word)
        may_be_a_value = place > 0 and _takes_value(words[place - 1])
        if remaining:
            yield place
            is_lookup = name == "command" and words[place + 1 : place + 2] == ["-v"]
            has_ended = is_lookup or (name in _RUN_NOTHING and not may_be_a_value)
        if word in ("run", "exec") or (remaining and name in PREFIXES):
            remaining = 2
        elif remaining and not may_be_a_value and not word[:1].isdecimal():
            remaining -= 1


def _starts_with(program: str, given: list[str], operands: Sequence[str]) -> bool:
    """A word after an option may be that option's value, as in `git -C . commit`, and is then passed over."""
    missing = list(operands)
    if program in _SCRIPT_RUNNERS and missing != ["run"]:
        missing, given = ([word for word in words if word != "run"] for words in (missing, given))
    for place, word in enumerate(given):
        if not missing:
            break
        if word.removeprefix("./").rstrip("/") == missing[0].removeprefix("./").rstrip("/"):
            del missing[0]
        elif not (word.startswith(("-", "+")) or is_assignment(word)):
            may_be_a_value = place > 0 and _takes_value(given[place - 1])
            if not may_be_a_value or word in PRINTING_SUBCOMMANDS.get(program, ()):
                return False
    return not missing


def _has_option(given: list[str], option: str) -> bool:
    """`-rf` is also in `-fr`, and in `-r -f`."""
    if any(option in (word, word.partition("=")[0]) for word in given):
        return True
    letters = {letter for word in given if word.startswith("-") and word[1:].isalpha() for letter in word[1:]}
    return not option.startswith("--") and set(option[1:]) <= letters


def _takes_value(word: str) -> bool:
    """Whether it may. Only the program knows."""
    return word.startswith("-") and "=" not in word


def _without_assignments(words: list[str]) -> list[str]:
    return next((words[place:] for place, word in enumerate(words) if not is_assignment(word)), words)


def _unversioned(word: str) -> str:
    """`python3.12` is `python`, and `ruff@0.5` is `ruff`."""
    name = program_name(word).partition("@")[0]
    return name.rstrip("0123456789.") or name
