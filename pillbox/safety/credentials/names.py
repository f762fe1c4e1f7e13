"""Which names are a secret's: `DB_PASSWORD` and `apiKey`, but not `password_file` or `cacheKey`."""

from functools import lru_cache
from typing import NamedTuple

from pillbox.safety.credentials.values import Certainty, compiled

_FOREIGN_PASSWORDS = "contraseña|senha|kennwort|wachtwoord|пароль|密码|密碼|パスワード|비밀번호"
# Every secret's name has one of these in it.
STEMS = (
    *("pass", "pw", "secret", "token", "key", "auth", "cred", "bearer", "cookie", "sig", "sess", "psk", "_pat", "密钥"),
    *("salt", "pepper", *_FOREIGN_PASSWORDS.split("|")),
)

_WORD = r"[A-Z]?[a-zñ]+|[A-Z]+(?![a-z])|[^\W\d_]+"
# How a secret's name ends, with its words in lower case and a space before each. The first that fits counts.
_ENDINGS = (
    (rf"passwor[dt]|passwd|passphrase|passcode|{_FOREIGN_PASSWORDS}", "password", Certainty.SURE),
    (r"(?:db|pg|ssh|smtp|mail|store|key|require|user|admin|root|sql|redis) ?(?:pass|pwd?)", "password", Certainty.SURE),
    (r"^ pass|pwd| pw", "password", Certainty.LIKELY),
    (r"(?:api|access|secret|private|signing|encryption|master|licen[cs]e|hmac|jwt) ?key", "secret key", Certainty.SURE),
    (r" authorization| bearer", "authorization header", Certainty.LIKELY),
    (r"secreto?|token|密钥| salt| pepper| psk", "secret", Certainty.SURE),
    # `fetch` has `credentials: "include"`.
    (r" credentials?| creds|(?:github|gh|gitlab) pat|(?:master|basic) ?auth", "secret", Certainty.LIKELY),
    (r" pass|passwords", "password", Certainty.POSSIBLE),
    (r"secrets|tokens|keys?| auth| pat| cookie| sig| signature| session|sessionid", "secret", Certainty.POSSIBLE),
    # `PASSWORD_HELP` is about a secret, but `DB_PASSWORD_REPLICA` holds one.
    (r"(?:password|secret|token|api key) .*", "secret", Certainty.POSSIBLE),
)
_WHICH_ONE = r"(?: (?:prod|production|staging|dev|test|live|old|new|value|base))+$"
# A name that ends in one of these is of something else, which may well look generated.
_NOT_SECRET = (
    r" (?:ids?|name|file|path|dir|ur[li]|arn|ref|hash|digest|sha|checksum|fingerprint|version|commit|uuid|etag)$"
    r"|(?:^|password|secret|token|key|auth|store|vault) (?:user|username|host|tenant|address)$"
    r"| (?:public|pub|publishable|hashed) (?:\w+ )?\w+$"
    r"| (?:max|min|num|next|page|continuation|cancellation|design|color) token$"
    r"| (?:primary|foreign|partition|sort|row|routing|idempotency|cache|object|site|host|gpg|project|issue) keys?$"
)


class SecretName(NamedTuple):
    kind: str
    certainty: Certainty


@lru_cache(maxsize=1024)
def secret_name(name: str) -> SecretName | None:
    words = compiled(_WHICH_ONE).sub("", _spaced(name))
    if is_something_else(name):
        return None
    for ending, kind, certainty in _ENDINGS:
        if compiled(f"(?:{ending})$").search(words):
            return SecretName(kind, certainty)
    return None


def is_something_else(name: str) -> bool:
    """Such as `client_id`, `password_hash` or `publicKey`."""
    return bool(compiled(_NOT_SECRET).search(_spaced(name)))


def _spaced(name: str) -> str:
    return "".join(f" {word.lower()}" for word in compiled(_WORD).findall(name))
