"""Every text that a page can show has its Spanish. `scripts/translations.py` updates the files."""

import re
from string import Formatter

import polib

from pillbox.errors import Message
from pillbox.mcp.tools import TOOLS
from pillbox.web.language import LOCALE, SPANISH
from scripts.translations import template


def blanks(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def wordings(code):
    entries = polib.pofile(str(LOCALE / f"{code}.po")).translated_entries()
    return {entry.msgid_with_context: list(entry.msgstr_plural.values()) or [entry.msgstr] for entry in entries}


def test_every_text_has_its_spanish_with_the_same_blanks_and_names_no_tool():
    english, spanish = wordings("en"), wordings("es")
    texts = {entry.msgid_with_context: list(filter(None, [entry.msgid, entry.msgid_plural])) for entry in template()}
    assert texts.keys() == spanish.keys() >= english.keys(), "Run scripts/translations.py"
    for key, sources in texts.items():
        for source, shown, translated in zip(sources, english.get(key, sources), spanish[key], strict=True):
            assert blanks(translated) == blanks(shown) <= blanks(source), key
            assert not set(TOOLS).intersection(re.findall(r"\w+", f"{shown} {translated}")), key


def test_an_argument_that_is_a_message_is_translated_and_any_other_is_only_text():
    inner = Message("`{key}` must be one piece of text. Put it in quotes.", key="a")
    assert SPANISH.message(Message("{first} and {second}", first=Message("pill"), second="pill")) == "píldora y pill"
    outer = SPANISH.message(Message("Drift is unknown: {reason}", reason=inner))
    assert "ha cambiado. <code>a</code> debe ser un solo texto." in outer
    odd = Message("{id} is closed.", id="<i>`{id}`")
    assert SPANISH.message(odd) == "&lt;i&gt;`{id}` está cerrada."


def test_a_text_without_a_translation_is_shown_whole():
    assert SPANISH.message(Message("New {braces} and `code`")) == "New {braces} and <code>code</code>"
    assert SPANISH.message("<b>") == "&lt;b&gt;"
    assert SPANISH.message(Message("")) == ""


def test_a_count_takes_the_plural_of_its_language():
    counted = [SPANISH.ngettext("{n} pill", "{n} pills", n) for n in (0, 1, 1200)]
    assert counted == ["0 píldoras", "1 píldora", "1\xa0200 píldoras"]
