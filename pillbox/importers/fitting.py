"""Makes an item fit to store: no credential, no hidden text, and nothing over a limit. Each change is noted."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pillbox.format import text
from pillbox.importers import blocks
from pillbox.importers.batch import Batch, Item
from pillbox.model import MAX_CONTENT, MAX_PATH, MAX_TITLE
from pillbox.safety import page
from pillbox.safety.cleaning import Cleaner

# Below the limit by enough to close and reopen a code block.
_PART = MAX_CONTENT - 1_000
_IMAGE = re.compile(r"data:image/[\w.+-]{1,40}(?:;[\w=-]{1,40})?;base64,[A-Za-z0-9+/=]++(?:\n[A-Za-z0-9+/=]{60,}+)*+")
# What editors and web pages leave behind. One alone spells nothing.
_STRAY = re.compile(r"(?<![\u200b-\u200f\u2060\ufeff])[\u200b\u2060\ufeff](?![\u200b-\u200f\u2060\ufeff])")
_BREAKS = re.compile(r"[\x0b\x0c\x85\u2028\u2029]")


def fit(item: Item, batch: Batch) -> list[Item]:
    """The item, or its parts."""
    cleaner = Cleaner()
    content = text.trim(text.unix_lines(item.content))
    if len(content) > MAX_CONTENT:
        content, images = _IMAGE.subn("image-left-out", content)
        if images:
            batch.note(item.source, f"is too long with its embedded images, which are left out ({images:,}).")
    content = cleaner.text(_tidy(content))
    if (shown := page.with_hidden_text_shown(content)) != content:
        batch.note(item.source, "had hidden text (a comment or invisible characters), which now shows.")
    content = text.trim(shown)
    whole_title = _line(item.title, cleaner) or _line(content.lstrip("#").partition("\n")[0][:80], cleaner)
    if len(whole_title) > MAX_TITLE:
        batch.note(item.source, "has a title over the limit, which goes on in its text.")
        content = f"{whole_title}\n\n{content}".rstrip()
    item = replace(
        item,
        title=_short(whole_title or "Untitled", MAX_TITLE),
        content=content,
        compound=_short(_line(item.compound, cleaner), MAX_TITLE) or "note",
        author=_short(_line(item.author or "", cleaner), MAX_TITLE) or None,
        source=_short(_line(item.source, cleaner), MAX_PATH),
        when=tuple(filter(None, (_short(_line(phrase, cleaner), MAX_TITLE) for phrase in item.when))),
        files=tuple(path for path in item.files if _line(path, cleaner) == path),
        work=replace(
            item.work,
            title=_short(_line(item.work.title, cleaner), MAX_TITLE),
            author=_short(_line(item.work.author or "", cleaner), MAX_TITLE) or None,
        ),
    )
    if cleaner.redacted:
        batch.note(item.source, f"had a credential, which is redacted ({', '.join(cleaner.redacted)}).")
    if len(content) <= MAX_CONTENT:
        return [item]
    parts = list(_split(content))
    batch.note(item.source, f"is over {MAX_CONTENT:,} characters, so it is split into {len(parts):,} parts.")
    title = item.title if len(item.title) < 230 else f"{item.title[:160]}…{item.title[-60:]}"
    return [
        replace(
            item,
            key=part_name(item.key, number),
            source=part_name(item.source, number),
            title=f"{title} (part {number} of {len(parts)})",
            content=part,
            wording=item.wording and part_name(item.wording, number),
            supersedes=item.supersedes if number == 1 else (),
        )
        for number, part in enumerate(parts, 1)
    ]


def part_name(name: str, number: int) -> str:
    return name if number == 1 else f"{name} (part {number})"


def _tidy(value: str) -> str:
    return _BREAKS.sub("\n", _STRAY.sub("", value))


def _line(value: str, cleaner: Cleaner) -> str:
    return page.with_hidden_text_shown(cleaner.text(" ".join(_tidy(value).split())))


def _short(value: str, limit: int) -> str:
    return value if len(value) <= limit else f"{value[: limit - 1].rstrip()}…"


def _split(content: str) -> Iterator[str]:
    """At a heading if there is one near, else at a paragraph, a line or a word. Code that is cut stays code."""
    fences = blocks.read(content).fences
    start, line, opening = 0, 0, ""
    while start < len(content):
        stop = start + _PART
        if stop < len(content):
            breaks = (content.rfind(mark, start + _PART // 2, stop) for mark in ("\n#", "\n\n", "\n", " "))
            stop = next((place + 1 for place in breaks if place > 0), stop)
        piece = content[start:stop]
        line += piece.count("\n")
        cut = next((fence for fence in fences if line in fence.lines[1:]), None) if stop < len(content) else None
        marker = cut.marker[:100] if cut else ""
        # A fence in a list item or a quotation ends with it. A closing line at the margin would open another.
        closing = "" if cut and cut.nested and not opening else marker
        if part := text.trim(f"{opening}\n{piece.rstrip()}\n{closing}"):
            yield part
        start, opening = stop, marker
