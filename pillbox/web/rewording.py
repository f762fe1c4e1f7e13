"""A message of the core, as plain words in the reader's language.

A blank in the catalogue is copied as it is, but for these:

- `message` is another message, and is reworded too.
- `field` names a field of a form, and is translated. `count` and `limit` are numbers. `choices` is a list.
- `cause` is what the operating system said. It becomes a sentence of advice.
- `detail` is another program's own words. It is shown apart, and marked as technical.
- One with `!r` was quoted by Python, and loses its quotes.
"""

import ast
import errno
import os
import re
from contextlib import suppress
from string import Formatter
from typing import NamedTuple

from markupsafe import Markup, escape

from pillbox.safety.hidden import reveal
from pillbox.web.catalogue import WORDINGS
from pillbox.web.language import Language, Said

_LONGEST_VALUE = 2_000


class Reworded(NamedTuple):
    """`words` has no tag but `code`. `detail` is not translated."""

    words: Markup
    detail: str = ""


def reword(language: Language, message: str, kind: str) -> Reworded:
    """`kind` is an error's code, `file` or `drift`. It picks the words for a message that the catalogue lacks."""
    if isinstance(message, Said):
        return Reworded(_with_code(reveal(message)))
    return recognised(language, message) or Reworded(escape(_in_general(language, kind)), message[:_LONGEST_VALUE])


def recognised(language: Language, message: str, *, is_nested: bool = False) -> Reworded | None:
    for wording in WORDINGS:
        if (blanks := blanks_of(wording.core, message)) is None:
            continue
        values = {name: _value(language, name, text) for name, text in blanks.items()}
        detail = blanks.get("detail", "")
        if "message" in blanks:
            if is_nested or not (inner := recognised(language, blanks["message"], is_nested=True)):
                continue
            values["message"], detail = inner
        if "cause" in blanks:
            advice = _advice_on(language, blanks["cause"])
            values["cause"] = escape(advice or language.gettext("Check the permissions and the free space."))
            # The system's words are kept when they say more than the advice does, such as which file.
            if not advice or detail or ":" in blanks["cause"]:
                detail = ": ".join(filter(None, (detail, blanks["cause"])))
        sentence = language.words.get(wording.plain, wording.plain)
        return Reworded(_with_code(sentence).format(**values), detail[:_LONGEST_VALUE])
    return None


def blanks_of(template: str, message: str) -> dict[str, str] | None:
    """What fills each blank, if the message fits. Not a regular expression, which a long value could keep busy."""
    pieces = list(Formatter().parse(template))
    opening = pieces[0][0]
    if not message.startswith(opening):
        return None
    rest = message[len(opening) :]
    blanks = {}
    for place, (_, name, _, conversion) in enumerate(pieces):
        if name is None:
            break
        following, next_name = pieces[place + 1][:2] if pieces[place + 1 :] else ("", None)
        if next_name is not None:
            text, found, rest = rest.partition(following)
            if not found:
                return None
        elif rest.endswith(following):
            text, rest = rest.removesuffix(following), ""
        else:
            return None
        blanks[name] = _unquoted(text) if conversion else text
    return None if rest else blanks


def _unquoted(text: str) -> str:
    if text.startswith(("'", '"')):
        with suppress(SyntaxError, ValueError):
            return str(ast.literal_eval(text))
    return text


def _with_code(sentence: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def _value(language: Language, name: str, text: str) -> Markup:
    if name == "field":
        text = _field_name(language, text)
    elif name in ("count", "limit"):
        text = text.replace(",", language.thousands)
    elif name in ("choices", "paths"):
        text = re.sub(r" and (\d+) more$", lambda more: ", " + language.gettext("{n} more", n=more[1]), text)
        text = re.sub(" (?:and|or) ", ", ", text)
    if len(text) > _LONGEST_VALUE:
        text = f"{text[:_LONGEST_VALUE]}…"
    return escape(reveal(text))


def _field_name(language: Language, key: str) -> str:
    names = {
        "title": language.gettext("Title"),
        "content": language.gettext("Content"),
        "compound": language.gettext("Compound"),
        "author": language.gettext("Author"),
        "files": language.gettext("Files"),
        "path": language.gettext("File, line or symbol"),
        "supersedes": language.gettext("Supersedes"),
        "query": language.gettext("Search"),
    }
    return names.get(key, key)


def _advice_on(language: Language, cause: str) -> str | None:
    advice = {
        errno.EACCES: language.gettext("Check its permissions."),
        errno.EPERM: language.gettext("Check its permissions."),
        errno.ENOSPC: language.gettext("The disk is full. Free some space, and try again."),
        errno.EROFS: language.gettext("The disk is read-only."),
    }
    return next((words for number, words in advice.items() if os.strerror(number) in cause), None)


def _in_general(language: Language, kind: str) -> str:
    sentences = {
        "bottle_not_found": language.gettext("That bottle cannot be opened."),
        "not_found": language.gettext("That could not be found. It may have been purged, or be on another branch."),
        "prescription_required": language.gettext("This needs an open prescription."),
        "validation_error": language.gettext("Something that was sent cannot be used. Check it, and try again."),
        "conflict": language.gettext("This clashes with the files as they are now. Reload the page, and try again."),
        "unsupported_format": language.gettext("A newer Pillbox wrote this. Upgrade Pillbox to read it."),
        "storage_error": language.gettext("Pillbox could not read or write its files."),
        "file": language.gettext("Pillbox cannot read this file. Fix it in your editor."),
        "drift": language.gettext("Pillbox cannot tell whether the code has changed."),
    }
    return sentences.get(kind) or language.gettext("The request was refused.")
