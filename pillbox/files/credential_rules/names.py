"""Which names are a secret's: `DB_PASSWORD` and `apiKey`, but not `password_file` or `cacheKey`."""

import re
from functools import lru_cache
from typing import NamedTuple

from pillbox.files.credential_rules.values import is_default, is_hexadecimal, looks_random
from pillbox.files.names import ID

_FOREIGN_PASSWORDS = (
    "contraseña",
    "senha",
    "kennwort",
    "wachtwoord",
    "пароль",
    "密码",
    "密碼",
    "パスワード",
    "비밀번호",
)
# Every secret's name has one of these in it.
STEMS = (
    *("pass", "pw", "secret", "token", "key", "auth", "cred", "bearer", "cookie", "sig", "sess", "psk", "_pat", "密钥"),
    *_FOREIGN_PASSWORDS,
)

_WORD = r"[A-Z]?[a-zñ]+|[A-Z]+(?![a-z])|[^\W\d_]+"
_PASSWORD = (
    r".*(?:passwor[dt]s?|passwd|passphrase|passcode|pwd)|pw|passe|(?:db|pg|ssh|store|key|require|user|admin|root)?pass"
    rf"|rootpw|bindpw|.*(?:{'|'.join(_FOREIGN_PASSWORDS)})"
)
_SECRET = r".*(?:secret[os]?|tokens?|密钥)|credentials?|creds|(?:master)?auth|authorization|bearer|psk|pat|cookie"
_SECRET_KEY = (
    r"(?:api|access|secret|private|priv|signing|encryption|crypto|master|licen[cs]e|app|application|auth|client|account"
    r"|shared|preshared|session|subscription|service|admin|hmac|aes|jwt|webhook|deploy|storage)keys?"
)
_MAYBE_SECRET = r"keys?|sig|signature|session|j?sessionid|phpsessid"
# After a secret's word, these make the name one of something else.
_ABOUT_A_SECRET = (
    r"ids?|names?|files?|filename|path|dir|ur[li]|endpoint|arn|ref|hash(?:ed)?|digest|sha|md|checksum|fingerprint"
    r"|thumbprint|type|kind|class|provider|version|length|prefix|regex|pattern|format|policy|address|alias"
    r"|algorithm|alg|commit|uuid|guid|identifier|expir\w+|manager|etag"
    r"|exception|error|xml|json|ya?ml|java|py"
)
# So do these, but only right after it or its store. Further on, they say whose secret it is: `DB_PASSWORD_APP_USER`.
_OWNER = r"(?:store |vault )?(?:user(?:name)?|host|domain|tenant)\b"
_KIND_OF_SECRET = r"database|access|personal|service|account|client|deploy|github|gitlab|proxy|smtp|oauth|ci|job"
# Before a secret's word, these make it no secret.
_NOT_SECRET = r"public|pub|publishable|hashed|page|continuation|pagination|cancellation|idempotency|next"
_NOT_SECRET_KEY = (
    r"cache|primary|foreign|partition|sort|row|object|routing|dedupe?|site|host|gpg|pgp|project|issue|lookup"
)
_LONG = 20
_SHORTEST_KEY = 12


class SecretName(NamedTuple):
    """A `vague` name, such as `key`, is often given to an id. A `lone` word may be part of a sentence."""

    kind: str
    vague: bool
    lone: bool

    def holds(self, value: str, *, assigned: bool) -> bool:
        """Whether this is a credential, when it is `assigned` to the name or only stands next to it."""
        in_doubt = self.lone and (self.vague or not assigned)
        if in_doubt and not _has_digits_and_both_cases(value):
            return False
        if self.vague and not self._has_shape_of_key(value):
            return False
        if ID.fullmatch(value) and (self.lone or self.kind != "password"):
            return False  # A link to a pill.
        if not assigned and is_hexadecimal(value) and len(value) < _LONG:
            return False
        return looks_random(value)

    def _has_shape_of_key(self, value: str) -> bool:
        if len(value) >= _LONG and re.fullmatch(r"[\w+/=%:.~-]+", value):
            return True
        return not self.lone and len(value) >= _SHORTEST_KEY and _has_digits_and_both_cases(value)


def _has_digits_and_both_cases(value: str) -> bool:
    """As few hashes, ids and names in code have."""
    return not is_hexadecimal(value) and all(re.search(kind, value) for kind in (r"\d", "[A-Z]", "[a-z]"))


@lru_cache(maxsize=1024)
def secret_name(name: str) -> SecretName | None:
    words = [word.lower() for word in re.findall(_WORD, name)]
    for at in reversed(range(len(words))):
        word, before = words[at], words[at - 1] if at else ""
        if re.fullmatch(_ABOUT_A_SECRET, word):
            return None
        if re.match(_OWNER, " ".join(words[at + 1 : at + 3])) and _is_secrets_word(word):
            return None
        lone = len(words) == 1 and name.strip("*_").isalpha() and not name.isupper()
        if re.fullmatch(_PASSWORD, word):
            # `pass` and `pwd` have other meanings in a sentence, which `password` has not.
            is_ambiguous = lone and word in ("pass", "passe", "pw", "pwd")
            return None if before == "hashed" else SecretName("password", vague=False, lone=is_ambiguous)
        if re.fullmatch(_SECRET_KEY, before + word) or re.fullmatch(_SECRET_KEY, word):
            return SecretName("secret key", vague=False, lone=lone)
        if word in ("authorization", "bearer"):
            return SecretName("authorization header", vague=False, lone=False)
        vague = bool(re.fullmatch(_MAYBE_SECRET, word))
        if vague or re.fullmatch(_SECRET, word):
            if re.fullmatch(_NOT_SECRET, before) or words[0] == "public":
                return None
            if vague and re.fullmatch(_NOT_SECRET_KEY, before):
                return None
            return SecretName("secret", vague=vague and before not in ("secret", "password"), lone=lone)
    return None


def _is_secrets_word(word: str) -> bool:
    return bool(re.fullmatch(f"{_PASSWORD}|{_SECRET}|{_SECRET_KEY}|{_MAYBE_SECRET}", word))


def is_about_a_secret(name: str) -> bool:
    """Such as `client_id` or `username`, beside a secret."""
    words = re.findall(_WORD, name)
    return bool(words and re.fullmatch(f"{_ABOUT_A_SECRET}|{_OWNER}", words[-1].lower()))


def is_only_a_name(value: str) -> bool:
    """Such as `database_password` or `PAT`, written where the secret itself would be."""
    words = [word.lower() for word in re.findall(_WORD, value)]
    is_generic = all(
        _is_secrets_word(word) or is_default(word) or re.fullmatch(_KIND_OF_SECRET, word) for word in words
    )
    return is_generic and secret_name(value) is not None and not re.search(r"\d", value)
