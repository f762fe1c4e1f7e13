"""Splitting a command line into simple commands. `shlex` is too slow for long text, and knows no heredocs."""

import re

MAX_TEXT = 1_000_000
MAX_TOKENS = 2_000

# An unclosed quote runs to the end of the text, so that no match fails and is tried again further on.
SINGLE_QUOTED = r"'[^']*+'?"
# A commit message is often written "$(cat <<'EOF' ... EOF)", and quotes inside it do not end the string.
QUOTED_HEREDOC = r"""\$\(cat\ <<-?\ ?['"]?(?P<end>\w++)['"]?\n.*?(?:\n[ \t]*+(?P=end)\b(?=\s*\))|\Z)"""
DOUBLE_QUOTED = rf'"(?:[^"\\$]++|\\.|{QUOTED_HEREDOC}|\$)*+"?'
TOKEN = (
    r"(?P<blank>(?:[ \t\r]|\\\n)++|\#[^\n]*+)"
    r"|(?P<redirection>\d?(?:<<<|<<-?|>>|>[&|]?|<&?)|&>>?)"
    r"|(?P<separator>&&|\|[|&]?|[;&()\n])"
    rf"""|(?P<word>(?:[^ \t\r\n'"\\;&|()<>]++|\\.?|{SINGLE_QUOTED}|{DOUBLE_QUOTED})++)"""
)
# A backslash before anything else stays, because it separates the folders of a Windows path.
QUOTING = r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?|\\([ '"\\;&|()<>$\[\]])"""
# The first three kinds of match only pass over text in which nothing is run.
SUBSTITUTION = rf"(?sx)\A'[^']*+'|\\.|{QUOTED_HEREDOC}|\$\((?P<inner>[^()]*+)|`(?P<ticked>[^`]*+)`"


class Command:
    """A program with its arguments and redirections. It may have no words, as before a parenthesis."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.input_files: list[str] = []
        self.output_files: list[str] = []
        self.heredoc = ""
        # The commands inside its words, as in "$(pytest)". One outside quotes is a command of its own.
        self.substitutions: list[str] = []
        # What ends it: `|`, `&&`, `||`, `;`, `&`, a parenthesis, a newline, or nothing.
        self.separator = ""


def split_commands(text: str) -> list[Command]:
    text = text[:MAX_TEXT]
    token_pattern = re.compile(TOKEN, re.DOTALL)
    commands = [Command()]
    # A heredoc's body starts only on the next line, after any further commands on this one.
    open_heredocs: list[tuple[Command, str]] = []
    redirection = ""
    position = 0
    for _ in range(MAX_TOKENS):
        token = token_pattern.match(text, position)
        if token is None:
            break
        position = token.end()
        command = commands[-1]
        if token["redirection"]:
            redirection = token[0]
        elif token["separator"]:
            command.separator = "|" if token[0] == "|&" else token[0]
            commands.append(Command())
            redirection = ""
            while token[0] == "\n" and open_heredocs:
                owner, delimiter = open_heredocs.pop(0)
                owner.heredoc, position = _read_heredoc(text, position, delimiter)
        elif token["word"]:
            word = _unquote(token[0])
            if "$(" in word or "`" in word:
                command.substitutions += filter(
                    None, (it["inner"] or it["ticked"] for it in re.finditer(SUBSTITUTION, token[0]))
                )
            if not redirection:
                command.words.append(word)
            elif redirection in ("<<", "<<-"):
                open_heredocs.append((command, word.removeprefix("\\")))
            elif redirection == "<<<":
                command.heredoc = word
            elif redirection == "<":
                command.input_files.append(word)
            elif redirection in (">", ">>", ">|", "1>", "1>>", "&>", "&>>"):
                command.output_files.append(word)
            redirection = ""
    return commands


def _read_heredoc(text: str, start: int, delimiter: str) -> tuple[str, int]:
    """The body, and where the text goes on after it."""
    position = start
    while position < len(text):
        end = text.find("\n", position)
        if end == -1:
            end = len(text)
        if text[position:end].strip() == delimiter:
            return text[start:position], end + 1
        position = end + 1
    return text[start:], len(text)


def _unquote(word: str) -> str:
    if "'" not in word and '"' not in word and "\\" not in word:
        return word
    return re.sub(QUOTING, _inside_quotes, word, flags=re.DOTALL)


def _inside_quotes(quoted: re.Match[str]) -> str:
    if quoted[2] is not None:
        return quoted[2].replace('\\"', '"').replace("\\\\", "\\")
    return quoted[1] or quoted[3] or ""
