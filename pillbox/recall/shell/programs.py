"""The files that well-known programs read or edit, by their arguments."""

import re
from typing import NamedTuple

from pillbox.recall.event import LAST_LINE, MAX_CODE, MAX_TOUCHES, Touch, join_code, line_range, patch_touches

# The path of a touch that stands for whatever is piped or redirected into the program.
STANDARD_INPUT = "-"

SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag"}
INTERPRETERS = ("python", "node", "ruby")
AWKS = {"awk", "gawk", "mawk"}
# With the options that take a value.
VIEWERS = {
    "cat": "",
    "tac": "-s",
    "more": "-n",
    "less": "-p -x",
    "nl": "-b -i -n -s -v -w",
    "bat": "-l -r --language --line-range --style",
}
SEARCH_OPTIONS = (
    "-e -f -m -A -B -C -g -t -j -M -d --regexp --file --max-count --after-context --before-context --context "
    "--glob --iglob --type --type-not --include --exclude --exclude-dir --max-depth --max-columns --sort"
)
POWERSHELL_READERS = {"get-content", "gc", "type", "select-string", "sls", "select-object"}
POWERSHELL_WRITERS = {"set-content", "add-content", "out-file"}
POWERSHELL_SWITCHES = {"-raw", "-force", "-append", "-nonewline", "-wait", "-simplematch", "-casesensitive"}
READERS = {"head", "tail", "sed", *VIEWERS, *SEARCHERS, *AWKS, *POWERSHELL_READERS}


class Arguments(NamedTuple):
    # Each option's values, in order. One that takes no value has an empty string.
    options: dict[str, list[str]]
    operands: list[str]

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, [])]


def split_arguments(words: list[str], options_with_values: str) -> Arguments:
    """As `getopt` does: `-ne X`, `-n5`, `--lines=5`, and `--` to end the options."""
    takes_value = options_with_values.split()
    options: dict[str, list[str]] = {}
    operands: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            operands.extend(remaining)
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            options.setdefault(name, []).append(next(remaining, "") if name in takes_value and not equals else value)
        elif word.startswith("-") and word[1:].isdecimal():
            # The old way to give head and tail a count.
            options.setdefault("-n", []).append(word[1:])
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:20], start=2):
                if f"-{letter}" in takes_value:
                    options.setdefault(f"-{letter}", []).append(word[end:] or next(remaining, ""))
                    break
                options.setdefault(f"-{letter}", []).append("")
        else:
            operands.append(word)
    return Arguments(options, operands)


def program_touches(program: str, words: list[str], heredoc: str) -> list[Touch]:
    """`words` are the arguments. The paths are as they were written."""
    if program in VIEWERS:
        return _reads(split_arguments(words, VIEWERS[program]).operands)
    if program in ("head", "tail"):
        return _head_or_tail(program, words)
    if program == "sed":
        return _sed(words)
    if program in AWKS:
        return _awk(words)
    if program in SEARCHERS:
        return _search(words)
    if program == "perl":
        arguments = split_arguments(words, "-e -E -I -M")
        scripts = arguments.values("-e", "-E")
        return _edits(arguments.operands, scripts) if scripts and "-i" in arguments.options else []
    if program == "tee":
        return _edits(split_arguments(words, "").operands, [heredoc])
    if program in ("apply_patch", "applypatch"):
        return patch_touches(heredoc or "\n".join(words))
    if program in POWERSHELL_READERS or program in POWERSHELL_WRITERS:
        return _powershell(program, words)
    return []


def changed_files(program: str, words: list[str], heredoc: str) -> list[str]:
    """Those that it may edit, copy over, move, remove or patch."""
    if program.startswith(INTERPRETERS) and "write" in (script := "\n".join([*words, heredoc])):
        # Nobody can tell which file a script writes, so each name that it quotes counts.
        return list(dict.fromkeys(re.findall(r"""['"](?=[\w-]*+[./])([\w./-]++)['"]""", script[:MAX_CODE])))
    if program == "git" and words[:1] in (["mv"], ["rm"], ["apply"]):
        program, words = words[0], words[1:]
    if program in ("apply", "patch"):
        return re.findall(r"(?m)^(?:\+\+\+|---) (?:[ab]/)?([^\t\r\n]+)", heredoc)
    if program not in ("cp", "mv", "rm", "touch"):
        return [touch.path for touch in program_touches(program, words, heredoc) if touch.edited]
    operands = split_arguments(words, "").operands
    if program in ("rm", "touch") or len(operands) < 2:
        return operands
    *sources, target = operands
    # The target may be a folder.
    targets = [target, *(f"{target}/{source.rpartition('/')[2]}" for source in sources)]
    return targets + sources if program == "mv" else targets


def _reads(paths: list[str], lines: tuple[int, int] | None = None, code: str = "") -> list[Touch]:
    return [Touch(path, False, lines, code) for path in paths[:MAX_TOUCHES] or [STANDARD_INPUT]]


def _edits(paths: list[str], pieces: list[str]) -> list[Touch]:
    code = join_code(pieces)
    return [Touch(path, edited=True, code=code) for path in paths[:MAX_TOUCHES]]


def _number(values: list[str]) -> int | None:
    """The last of an option's values, if it is a number."""
    return int(values[-1]) if values and values[-1].isdecimal() and len(values[-1]) < 10 else None


def _head_or_tail(program: str, words: list[str]) -> list[Touch]:
    arguments = split_arguments(words, "-n -c --lines --bytes")
    count = (arguments.values("-n", "--lines") or ["10"])[-1]
    number = _number([count.removeprefix("+")])
    if number is None or arguments.values("-c", "--bytes"):
        return _reads(arguments.operands)
    if program == "head":
        return _reads(arguments.operands, line_range(1, number))
    # Which lines are the last few depends on the file's length.
    return _reads(arguments.operands, line_range(number, LAST_LINE) if count.startswith("+") else None)


def _sed(words: list[str]) -> list[Touch]:
    # On macOS, -i is followed by a suffix, which is usually empty.
    arguments = split_arguments([word for word in words if word], "-e -f -l --expression --file")
    scripts, paths = arguments.values("-e", "--expression"), arguments.operands
    if not scripts and not arguments.values("-f", "--file"):
        scripts, paths = paths[:1], paths[1:]
    if arguments.values("-i", "--in-place"):
        return _edits(paths, scripts)

    script = ";".join(scripts)[:MAX_CODE]
    touches = []
    if arguments.values("-n", "--quiet", "--silent"):
        for first, plus, last in re.findall(r"(?:^|;) ?(\d{1,9})(?:, ?(\+?)(\d{1,9}|\$))? ?p", script)[:10]:
            end = LAST_LINE if last == "$" else int(last or first)
            touches += _reads(paths, line_range(int(first), int(first) + end if plus else end))
    return touches or _reads(paths, code=script if "/" in script else "")


def _awk(words: list[str]) -> list[Touch]:
    arguments = split_arguments(words, "-F -v -f -i")
    script, paths = "", arguments.operands
    if paths and not arguments.values("-f"):
        script, paths = paths[0][:MAX_CODE], paths[1:]
    paths = [path for path in paths if "=" not in path]
    if "inplace" in arguments.values("-i"):
        return _edits(paths, [script])
    if found := re.search(r"NR ?(>=?|==) ?(\d{1,9}) ?(?:&&|,) ?NR ?(<=?|==) ?(\d{1,9})", script):
        first = int(found[2]) + 1 if found[1] == ">" else int(found[2])
        last = int(found[4]) - 1 if found[3] == "<" else int(found[4])
        return _reads(paths, line_range(first, last))
    return _reads(paths, code=script if "/" in script else "")


def _search(words: list[str]) -> list[Touch]:
    arguments = split_arguments(words, SEARCH_OPTIONS)
    if "--files" in arguments.options:
        return []
    patterns, paths = arguments.values("-e", "--regexp"), arguments.operands
    if not patterns and not arguments.values("-f", "--file"):
        patterns, paths = paths[:1], paths[1:]
    return [touch._replace(printed=()) for touch in _reads(paths, code=join_code(patterns))]


def _powershell(program: str, words: list[str]) -> list[Touch]:
    arguments = Arguments({}, [])
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("-"):
            arguments.operands.append(word)
        elif word.lower() not in POWERSHELL_SWITCHES:
            arguments.options[word.lower()] = [next(remaining, "")]
    patterns, operands = arguments.values("-pattern"), arguments.operands
    if program in ("select-string", "sls") and not patterns:
        patterns, operands = operands[:1], operands[1:]
    paths = [path.replace("\\", "/") for path in arguments.values("-path", "-literalpath", "-filepath") or operands[:1]]

    if program in POWERSHELL_WRITERS:
        return _edits(paths, arguments.values("-value") or operands[1:])
    if program == "type":
        # In a POSIX shell it looks a program up.
        return [Touch(path) for path in paths if "." in path]
    skipped = _number(arguments.values("-skip")) or 0
    count = _number(arguments.values("-totalcount", "-head", "-first")) or LAST_LINE
    return _reads(paths, line_range(skipped + 1, skipped + count), join_code(patterns))
