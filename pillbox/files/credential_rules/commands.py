"""Passwords that a command or a statement takes by position, or by a flag of one letter."""

from collections.abc import Iterator

from pillbox.files.credential_rules.values import Credential, compiled, looks_random, value_at, whole

_ARGUMENTS = r"\b(?:[^\n|;]|(?<=\\)\n){0,200}?\s"
# Words of which one must be in the text (a quick test), and what leads up to the password.
_LEADS = (
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)[a-z]{{0,9}}{_ARGUMENTS}-p"),
    (("sshpass", "login", "mongo"), rf"\b(?:sshpass|login|mongo[a-z]{{0,9}}){_ARGUMENTS}-p[ ]?"),
    (("redis-cli",), rf"\bredis-cli{_ARGUMENTS}-a[ ]"),
    (("sqlcmd",), rf"\bsqlcmd{_ARGUMENTS}-P[ ]?"),
    (("ldap",), rf"\bldap[a-z]{{3,9}}{_ARGUMENTS}-w[ ]"),
    (("curl",), rf"""\bcurl{_ARGUMENTS}(?:-u|--user)[ =]?["']?[^\s:"']{{0,100}}+:"""),
    (("identified",), r"(?i)\bidentified (?:with \w{1,40} )?by "),
    (("securestring",), r"(?i)\bConvertTo-SecureString (?:-String )?"),
    (("auth",), r"""(?i)auth(?:[ ]?=[ ]?)?\(["'][^"'\n]{1,100}+["'],[ ]?(?=["'])"""),
)
_LEADS_BY_WORD = [(word, lead) for words, lead in _LEADS for word in words]


def find(text: str, lowered: str) -> Iterator[Credential]:
    for pattern in {lead: None for word, lead in _LEADS_BY_WORD if word in lowered}:
        position = 0
        while lead := compiled(f"""{pattern}["']?""").search(text, position):
            position = lead.end()
            if looks_random(value := value_at(text, position)):
                yield (credential := whole(text, position, value, "password"))
                position = credential.end
