"""Which names are a secret's: `DB_PASSWORD` and `apiKey`, but not `password_file` or `cacheKey`."""

import re
from functools import lru_cache
from typing import NamedTuple

from pillbox.format.names import ID
from pillbox.safety.credentials.values import Certainty, compiled, is_hexadecimal, is_secret

_FOREIGN_PASSWORDS = "contraseña|senha|kennwort|wachtwoord|пароль|密码|密碼|パスワード|비밀번호"
# Every secret's name has one of these in it.
STEMS = (
    *("pass", "pw", "secret", "token", "key", "auth", "cred", "bearer", "cookie", "sig", "sess", "psk", "_pat", "密钥"),
    *("salt", "pepper", *_FOREIGN_PASSWORDS.split("|")),
)

_WORD = r"[A-Z]?[a-zñ]+|[A-Z]+(?![a-z])|[^\W\d_]+"
# The word that makes a name a secret's, with a space between it and the word before it. The first that fits counts.
_SECRET_WORDS = (
    (rf".*(?:passwor[dt]|passwd|passphrase|passcode|{_FOREIGN_PASSWORDS})", "password", Certainty.SURE),
    (
        r".*(?:db|pg|ssh|smtp|mail|store|key|require|user|admin|root|bind|sql|redis) ?(?:pass|pwd?)",
        "password",
        Certainty.SURE,
    ),
    (r".*(?: pass|pwd| pw| passe|passwords)", "password", Certainty.LIKELY),
    (
        r".*(?:api|access|secret|private|signing|encryption|master|licen[cs]e|shared|hmac|aes|jwt) ?key",
        "secret key",
        Certainty.SURE,
    ),
    (r".*(?: authorization| bearer)", "authorization header", Certainty.LIKELY),
    (r".*(?:secreto?|token|密钥| salt| pepper| psk)", "secret", Certainty.SURE),
    # `fetch` has `credentials: "include"`.
    (
        r".*(?: credentials?| creds|(?:github|gh|gitlab|devops) pat|(?:master|redis|basic) ?auth)",
        "secret",
        Certainty.LIKELY,
    ),
    (
        r".*(?:secrets|tokens|keys?| auth| pat| cookie| sig| signature| session|sessionid|sessid)",
        "secret",
        Certainty.POSSIBLE,
    ),
)
# After a secret's word, these make the name one of something else.
_ABOUT_A_SECRET = (
    r"ids?|names?|files?|filename|path|dir|ur[li]|endpoint|arn|ref|hash(?:ed)?|digest|sha|md|checksum|fingerprint"
    r"|thumbprint|type|kind|class|provider|version|length|prefix|regex|pattern|format|policy|address|alias"
    r"|algorithm|alg|commit|uuid|guid|identifier|expir\w+|timeout|manager|etag|exception|error|xml|json|ya?ml|java|py"
)
# So do these, but only right after it or its store. Further on, they say whose secret it is: `DB_PASSWORD_APP_USER`.
_OWNER = r"(?:store |vault )?(?:user(?:name)?|host|domain|tenant)\b"
# After a secret's word, these leave it as sure as it was.
_WHICH_ONE = r"prod(?:uction)?|stag(?:e|ing)|dev|test|live|old|new|value|base"
# Before a secret's word, these make it no secret.
_NOT_SECRET = (
    r"public|pub|publishable|hashed|page|continuation|pagination|cancellation|idempotency|next|get"
    r"|primary|foreign|partition|sort|row|routing|dedupe?|lookup"
)
_NOT_SECRET_KEY = r"cache|object|site|host|gpg|pgp|project|issue"


class SecretName(NamedTuple):
    """A `lone` name is one word, which may as well be part of a sentence."""

    kind: str
    certainty: Certainty
    lone: bool

    def holds(self, value: str, place: Certainty) -> bool:
        """Whether this value is a secret, in a place that is so sure to give it to the name."""
        certainty = min(self.certainty, place)
        if ID.fullmatch(value) and (self.lone or self.kind != "password") and certainty < Certainty.SURE:
            return False  # A link to a pill.
        if self.lone and certainty is Certainty.POSSIBLE and is_hexadecimal(value):
            return False  # A commit id.
        return is_secret(value, certainty)


@lru_cache(maxsize=1024)
def secret_name(name: str) -> SecretName | None:
    """The last word that says anything decides."""
    words = [word.lower() for word in compiled(_WORD).findall(name)]
    for at in reversed(range(len(words))):
        before, word, after = words[at - 1] if at else "", words[at], words[at + 1 :]
        if compiled(_ABOUT_A_SECRET).fullmatch(word):
            return None
        for pattern, kind, certainty in _SECRET_WORDS:
            if not compiled(pattern).fullmatch(f"{before} {word}"):
                continue
            if words[0] == "public" or re.fullmatch(_NOT_SECRET, before) or re.match(_OWNER, " ".join(after)):
                return None
            if word in ("key", "keys") and re.fullmatch(_NOT_SECRET_KEY, before):
                return None
            # `token_label` and `PASSWORD_HELP` are mostly about a secret, but `DB_PASSWORD_REPLICA` holds one.
            if not all(re.fullmatch(_WHICH_ONE, later) for later in after):
                is_setting = kind == "password" and name.isupper()
                return SecretName(kind, Certainty.LIKELY if is_setting else Certainty.POSSIBLE, lone=False)
            return SecretName(kind, certainty, lone=len(words) == 1 and not name.startswith("--"))
    return None


def is_about_a_secret(name: str) -> bool:
    """Such as `client_id` or `username`, beside a secret."""
    words = compiled(_WORD).findall(name)
    return bool(words and compiled(f"{_ABOUT_A_SECRET}|{_OWNER}").fullmatch(words[-1].lower()))
