"""Jinja, set up once for each language."""

from functools import cache
from zlib import crc32

import jinja2
from markupsafe import Markup, escape

from pillbox.format.dates import write_time
from pillbox.model import MAX_BYTES, bottle_of
from pillbox.safety.hidden import reveal
from pillbox.web import differences, markup
from pillbox.web.language import Language

_HUES = 8


def render(language: Language, template: str, /, **values: object) -> str:
    return _environment(language).get_template(template).render(values)


@cache
def _environment(language: Language) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pillbox.web"),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Jinja's "new style" would mark each sentence as HTML, and its arguments would then get past `_visible`.
    environment.install_gettext_callables(  # type: ignore[attr-defined]
        language.gettext, language.ngettext, pgettext=language.translations.pgettext
    )
    environment.globals.update(language=language, max_bytes=MAX_BYTES, bottle_of=bottle_of)
    environment.filters.update(
        marked=markup.marked,
        diff=differences.diff,
        opening_words=markup.opening_words,
        iso=write_time,
        number=language.number,
        hue=lambda compound: crc32(compound.lower().encode(errors="replace")) % _HUES,
        # A form must send back what is stored, and not its spelled-out form.
        exact=lambda text: escape(text.encode(errors="replace").decode()),
    )
    return environment


def _visible(value: object) -> object:
    """A reviewer must see every character that an agent would read."""
    return reveal(value) if isinstance(value, str) and not isinstance(value, Markup) else value
