"""Passwords that a command or a statement takes by position, or by a flag of one letter."""

from collections.abc import Iterator

from pillbox.files.credential_rules.values import Credential, compiled, looks_random, value_at, whole

_ARGUMENTS = r"\b(?:[^\n|;]|(?<=\\)\n){0,200}?\s"
_PIPED = r"\S{8,200}+[ ]\|[ ]"
_READS_A_SECRET = r"(?:--password-stdin|--with-token| secrets? (?:set|create|put))"
_USER_ARGUMENT = r"""["'][^"'\n]{1,100}+["'],[ ]?(?=["'])"""
_AS_THE_PASSWORD = r"(?:as|for) (?:the|your|its) (?:\w{1,30} ){0,2}(?:password|token|secret|api key)\b"
# Words of which one must be in the text (a quick test), and what leads up to the password.
_LEADS = (
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)[a-z]{{0,9}}{_ARGUMENTS}-p"),
    (("sshpass", "login", "mongo", "twine"), rf"\b(?:sshpass|login|mongo[a-z]{{0,9}}|twine){_ARGUMENTS}-p[ ]?"),
    (("vault login",), r"\bvault login "),
    (("htpasswd",), r"\bhtpasswd -[A-Za-z]{0,4}b[A-Za-z]{0,4} (?:\S{1,200}+ ){1,2}(?=\S{8,200}+[ ]?(?:[\r\n>|]|$))"),
    (
        ("password-stdin", "with-token", "secret"),
        rf"""\b(?:echo|printf) (?:-n )?(?={_PIPED}[^\n]{{0,200}}?{_READS_A_SECRET})""",
    ),
    (("chpasswd",), rf"""\becho ["']?\w{{1,60}}+:(?={_PIPED}(?:sudo )?chpasswd)"""),
    (("redis-cli",), rf"\bredis-cli{_ARGUMENTS}-a[ ]"),
    (("sqlcmd",), rf"\bsqlcmd{_ARGUMENTS}-P[ ]?"),
    (("ldap",), rf"\bldap[a-z]{{3,9}}{_ARGUMENTS}-w[ ]"),
    (("curl",), rf"""\bcurl{_ARGUMENTS}(?:-[uU]|--(?:proxy-)?user)[ =]?["']?[^\s:"']{{0,100}}+:"""),
    (("identified",), r"(?i)\bidentified (?:with \w{1,40} )?by "),
    (("securestring",), r"(?i)\bConvertTo-SecureString (?:-String )?"),
    (("auth", "cred", "login"), rf"(?i)(?:auth|credentials?|login)(?:[ ]?=[ ]?)?\({_USER_ARGUMENT}"),
    (("getconnection",), rf"getConnection\([^,\n]{{1,300}}+,[ ]?{_USER_ARGUMENT}"),
    (("login", "cred", "pass"), r"(?i)\b(?:login|cred(?:ential)?s|pass(?:word)?)\**:\**[ ]`?[\w.@-]{1,60}+`?[ ]/[ ]`?"),
    (("pass", "token", "secret", "key"), rf"(?i)\b(?:use|with|enter) `?(?=\S{{8,200}}+ {_AS_THE_PASSWORD})"),
    # A line of `.pgpass`.
    ((":5432:",), r":5432:[\w*.-]{1,64}+:[\w*.@-]{1,64}+:"),
    (("set password",), r"(?i)\bset password for \S{1,200}+ = "),
)
_LEADS_BY_WORD = [(word, lead) for words, lead in _LEADS for word in words]
WORDS = tuple(word for word, _ in _LEADS_BY_WORD)


def find(text: str, lowered: str) -> Iterator[Credential]:
    for pattern in {lead: None for word, lead in _LEADS_BY_WORD if word in lowered}:
        position = 0
        while lead := compiled(f"""{pattern}["']?""").search(text, position):
            position = lead.end()
            if looks_random(value := value_at(text, position)):
                credential = whole(text, position, value, "password")
                yield credential
                position = credential.end
