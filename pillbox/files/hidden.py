"""Text that an agent reads and a person does not see: in a rendered review, or in a terminal."""

import re
from bisect import bisect_left
from collections.abc import Iterator

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_INVISIBLE = r"\u115f\u1160\u180e\u200b\u2060-\u2064\u206a-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb"
_TAGS = r"\U000e0000-\U000e007f"
# Emoji and many scripts need joiners and selectors. They hide something only in runs, or amid ASCII.
_JOINERS = r"\u200c-\u200f\ufe00-\ufe0d\U000e0100-\U000e01ef"
_FLAG = r"\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f"
_UNSEEN = (
    rf"({_FLAG})|[{_CONTROLS}{_INVISIBLE}{_TAGS}]+"
    rf"|[{_JOINERS}\ufe0e\ufe0f]{{3,}}|(?<![^\x00-\x7f])[{_JOINERS}]+(?![^\x00-\x7f])"
)
_PRINTABLE_BUT_UNSEEN = r"[\u115f\u1160\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_ATTRIBUTE = r"""([^\s"'<>/=]++)(?:\s*+=\s*+("[^"]{0,2000}+"|'[^']{0,2000}+'|[^\s<>]*+))?+"""
_TAG = r"""<[A-Za-z][\w:-]*+(?=[\s/])((?:[^<>"']++|"[^"]{0,2000}+"|'[^']{0,2000}+'){0,200}+)"""
_HIDING_STYLE = (
    r"(?i)(?<![\w-])(?:display\s*+:\s*+none|visibility\s*+:\s*+(?:hidden|collapse)"
    r"|(?:opacity|font-size)\s*+:\s*+0++(?:\.0++)?+(?![.\d]))"
)
# How each opens and closes.
_LIKE_A_COMMENT = ((r"<\?", "?>"), (r"<![A-Za-z]", ">"), (r"<!\[CDATA\[", "]]>"))
# What a browser takes for a comment, where Markdown passes HTML on as it is.
_COMMENT_IN_HTML = r"<(?:\?|!(?!--)|/(?![A-Za-z>]))"
# These have no room for words: Java's wildcard, and the usual first lines of XML and HTML.
_WORDLESS = r"""<\?>|<\?xml(?: (?:version|encoding|standalone)=["'][\w.-]{1,12}["']){1,3} ?\?>|<!(?i:doctype html)>"""
# At the start of a line, these open an HTML block: CommonMark's block tags, and any tag with nothing after it.
_BLOCK_TAG = (
    r"(?im)</?(?:(?:address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|d[dlt]|details"
    r"|dialog|di[rv]|fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6r]|head|header|html|iframe|legend|li"
    r"|link|main|menu|menuitem|nav|noframes|[ou]l|optgroup|option|p|param|pre|script|search|section|style|summary"
    r"|table|tbody|t[dhr]|textarea|tfoot|thead|title|track)(?![\w-])"
    r"""|[a-z](?:"[^"\n]{0,2000}+"|'[^'\n]{0,2000}+'|[^<\n]){0,2000}+(?<=[>\s])$)"""
)
_PARAGRAPH = r"(?m)(?:^[ \t\r]*+[^ \t\r\n].*+\n?)++"
# A link definition that leads nowhere, such as `[//]: # (words)`, perhaps in a quote or a list.
_DEFINITION = r"(?m)^(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*+(\[)[^\]\n]{1,99}\]: *+(?:#|<>)\s*+[(\"']"


def reveal(text: str) -> str:
    """The text with control and invisible characters spelled out, so that none reaches a terminal."""
    if text.replace("\n", "").isprintable() and (text.isascii() or not re.search(_PRINTABLE_BUT_UNSEEN, text)):
        return text
    return re.sub(_UNSEEN, lambda match: match[1] or match[0].encode("unicode_escape").decode(), text)


def inline(text: str, most: int = 300) -> str:
    """The text on one line, revealed, and cut to `most` characters."""
    shown = reveal(text[:most]).replace("\n", " ")
    return shown if len(text) <= most and len(shown) <= most else f"{shown[: most - 1]}…"


def may_hide(text: str) -> bool:
    """A quick test, which most texts fail."""
    return "<" in text or "]:" in text or reveal(text) != text


def find(text: str) -> Iterator[tuple[int, str]]:
    """Each line of a Markdown text that hides something, and what."""
    openings = _hiding_markup(text)
    passed = end = 0
    for number, line in enumerate(text.split("\n"), 1):
        if reveal(line) != line:
            unseen = next(match[0] for match in re.finditer(_UNSEEN, line) if not match[1])
            yield number, f"the invisible character U+{ord(unseen[0]):04X}"
        end += len(line) + 1
        if (reached := bisect_left(openings, end)) > passed:
            passed = reached
            yield number, "a comment or element that does not show when the Markdown is rendered"


def shown(text: str) -> str:
    """The same words, escaped so that a reviewer sees all that an agent will. Code stays as it is."""
    text = reveal(text)
    if not (openings := _hiding_markup(text)):
        return text
    # Those that open an HTML block come first, since the rest of that block may then turn out to be code.
    text = _escaped(text, [at for at in openings if at == 0 or text[at - 1] == "\n"])
    text = _escaped(text, _hiding_markup(text))
    # Each escape can change what is code again. If that has not settled, code is escaped too.
    while openings := _hiding_markup(text):
        text = _escaped(text, _openings(text) or openings)
    return text


def visible(text: str) -> str:
    """The text with a marker in place of what it hides. If it hides nothing, the same object."""
    while openings := _hiding_markup(text):
        pieces = []
        position = 0
        for at in openings:
            if at >= position:
                pieces += [text[position:at], "[hidden text removed]"]
                closing = "-->" if text.startswith("<!--", at) else "\n\n"
                end = text.find(closing, at)
                position = len(text) if end < 0 else end + len(closing.strip())
        text = "".join(pieces) + text[position:]
    return text


def _escaped(text: str, openings: list[int]) -> str:
    characters = list(text)
    for at in openings:
        characters[at] = "&lt;" if text[at] == "<" else "\\["
    return "".join(characters)


def _hiding_markup(text: str) -> list[int]:
    """Where each comment, hidden element and comment-like link definition starts, outside code."""
    openings = _openings(text)
    if not openings or not re.search(r"[`\\\t]|~~~| {4}", text):
        return openings
    # Imported only now: most texts have no such markup, and the parser is slow to load.
    from pillbox.files.markdown_code import without_code

    return _openings(without_code(text))


def _openings(text: str) -> list[int]:
    found = []
    if "<" in text:
        found += [comment.start() for comment in re.finditer("<!--", text)]
        found += _comments_in_effect(text)
        found += [tag.start() for tag in re.finditer(_TAG, text) if _is_closed(tag) and _hides(tag[1])]
    if "]:" in text:
        found += [definition.start(1) for definition in re.finditer(_DEFINITION, text)]
    return sorted(found)


def _comments_in_effect(text: str) -> Iterator[int]:
    """A browser drops `<?words?>`, `<!WORDS>`, CDATA and the like as it does a comment."""
    if not re.search(_COMMENT_IN_HTML, text):
        return
    wordless = re.compile(_WORDLESS)
    for paragraph in re.finditer(_PARAGRAPH, text):
        html = _start_of_html(paragraph[0])
        for comment in re.finditer(_COMMENT_IN_HTML, paragraph[0]):
            if comment.start() >= html and not wordless.match(paragraph[0], comment.start()):
                yield paragraph.start() + comment.start()


def _start_of_html(paragraph: str) -> int:
    """From where Markdown may pass it on as HTML, or else its end. Amid a line, markup needs its closing mark."""
    tags = [tag.start() for tag in re.finditer(r"</?[A-Za-z]", paragraph) if _starts_line(tag)]
    starts = [start for start in tags if re.compile(_BLOCK_TAG).match(paragraph, start)]
    for opening, closing in _LIKE_A_COMMENT:
        last_closing = paragraph.rfind(closing)
        starts += [it.start() for it in re.finditer(opening, paragraph) if it.end() <= last_closing or _starts_line(it)]
    return min(starts, default=len(paragraph))


def _is_closed(tag: re.Match[str]) -> bool:
    """In `a <b is hidden`, there is no tag. One that starts a line opens an HTML block even so."""
    return tag.string.startswith(">", tag.end()) or _starts_line(tag)


def _starts_line(markup: re.Match[str]) -> bool:
    """Whether nothing stands before it but the marks of a quote or a list."""
    before = markup.string[max(0, markup.start() - 40) : markup.start()].rpartition("\n")[2]
    return not any(map(str.isalpha, before))


def _hides(attributes: str) -> bool:
    """`aria-hidden` and a class such as `overflow-hidden` hide nothing from a reviewer."""
    for name, value in re.findall(_ATTRIBUTE, attributes):
        if name.lower() == "hidden" or (name.lower() == "style" and re.search(_HIDING_STYLE, value)):
            return True
    return False
