"""What a commit's message says, once the lines that tools wrote into it are taken out."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from pillbox.safety import screening

# A longer body is mostly a pasted log or changelog.
_LONGEST_BODY = 8_000
_LONGEST_SUBJECT = 1_000

# "Work-around: sleep until it is free" only looks like a trailer. Three plain words in a row make it a sentence.
_NO_SENTENCE = r"(?!.*(?-i: [a-z]+,?){3}\b)"
_TOOL_LINE = re.compile(
    rf"^[ \t]*(?:(?:[a-z]+-)+(?:by:|(?:id|on|to|url|with|revision|position|session|source):{_NO_SENTENCE})"
    r"|(?:cc|reviewers?|subscribers|differential revision|pull request resolved|piperorigin-revid):"
    r"|\(cherry.picked from |\W{0,4}generated with \[|\[(?:skip ci|ci skip)\][ \t]*$|-{3,}[ \t]*$).*\n?",
    re.IGNORECASE | re.MULTILINE,
)
# From git and from Mercurial's converters. Each runs to the end of its paragraph.
_TOOL_BLOCK = re.compile(r"^(?:(?:# )?Conflicts:|--HG--)\n+(?:.+\n?)*", re.MULTILINE)
_TRAILER = re.compile(rf"(?!BREAKING)[A-Z]\w*(?:-\w+)+:{_NO_SENTENCE} .*")
_GENERATED_MERGE = re.compile(
    r"(?i)(?:auto(?:mated|matic)?[ -]?)?merged?\b[.:]?"
    r"(?: (?:pull request|branch|remote|tag|commit|changes?|in|with|from|of|pr)\b.*| \S+ (?:into|to) .*|(?: \S+){0,2})"
)
_REVERT_LINE = re.compile(
    r"This (?:\w+ )?reverts\s+commits?\s+([0-9a-f]{7,64})\b(?:,\s+reversing\s+changes\s+made\s+to\s+([0-9a-f]{7,64}))?"
    r"(?: \(.*\))?\.?|^Reverts [\w./-]*#\d+\.?$",
    re.MULTILINE,
)
_REVERT_WORD = re.compile(r"(?i)\b(?:revert(?:s|ed|ing)?|back(?:ed|s)? ?out|roll(?:ed|s)? ?back)\b")
_QUOTED_SUBJECT = re.compile(r'(?i)(?:\S+: |\[\S+\] )?(?:revert(?:s|ed)?:? ["“\'](.+)["”\'](.*)|revert: (.+))')
# What git calls the revert of a revert, since version 2.43.
_REAPPLY_SUBJECT = re.compile(r'Reapply (".+")')
_COMMIT_ID = re.compile(r"\b[0-9a-f]{7,64}\b")
_REVERT_OF_A_NAME = re.compile(r"(?i)(?:^|: )revert(?:s|ed)?:? (?:commit )?(?:([0-9a-f]{7,64})|[#!](\d+))\b")
_QUOTATION = re.compile(r'["“`]([^"“”`\n]+)["”`]')
_NUMBER = re.compile(r"(?:[#!]|/pull/|/merge_requests/|\bPR )(\d+)\b")
_OWN_NUMBER = re.compile(
    r"\([#!](\d+)\)$|^Merged? (?:pull request #|PR )(\d+)|^See merge request \S*!(\d+)$", re.MULTILINE
)
# As in `fix(css): `.
_KIND_OF_CHANGE = re.compile(r"^\W*\w+(?:\([^)]*\))?!?: ")
_MOST_MENTIONS = 100
_PULL_REQUEST_NUMBER = re.compile(r"(?: \([#!]\d+\))+$")

_BOT = re.compile(r"(?i)\[bot\]|(?<![a-z])(?:ro)?bot\b|dependabot|renovate|greenkeeper|github.actions|pre-commit.ci")
# These commit under a bot's name, but make real changes and explain them.
_CODING_AGENT = re.compile(r"(?i)copilot|claude|codex|cursor|devin|jules|gemini|openhands")

_BULLET = r"^[ \t]*[*•-] +"
_START_OF_ITEM = re.compile(_BULLET, re.MULTILINE)
# An item that is longer than a subject, or that runs on into the next line, explains something.
_SHORT_ITEM = re.compile(rf"{_BULLET}\S.{{0,99}}(?:\n+|\Z)(?![ \t]+[^\s*•-])", re.MULTILINE)
_BETWEEN_PARTS = re.compile(rf"{_BULLET}|\n\n", re.MULTILINE)


class Message(NamedTuple):
    """`headline` is what it is known by: the subject, or for a merge the title of its pull request.

    It is empty for a merge with no message of its own. `rest` is the body without that title.
    """

    subject: str
    headline: str
    rest: str


class Mention(NamedTuple):
    """How a message that speaks of a revert names another commit.

    It `is_explicit` in the words that `git revert` writes, or in a subject such as "Revert #41".
    `mainline` is the parent that was kept, for a merge.
    """

    kind: Literal["id", "pull_request", "headline"]
    name: str
    is_explicit: bool = False
    mainline: str = ""


def parse(text: str, *, is_merge: bool) -> Message:
    """Credentials are redacted first, so that no cut can leave half of one."""
    text = screening.plain(text[: 10 * _LONGEST_BODY].replace("\r\n", "\n"))
    subject, _, body = text.strip().partition("\n")
    subject, body = subject.strip()[:_LONGEST_SUBJECT], _without_tool_lines(body)[:_LONGEST_BODY]
    headline = subject
    if is_merge and _GENERATED_MERGE.fullmatch(subject):
        # `git merge --log` lists the merged commits, which speak for themselves.
        own_words = "" if re.match(r"\* .*:\n", body) else body
        headline, _, body = own_words.partition("\n")
    return Message(subject, _PULL_REQUEST_NUMBER.sub("", headline[:_LONGEST_SUBJECT]), body.strip())


@lru_cache(maxsize=5_000)
def is_bot(author: str, address: str) -> bool:
    who = f"{author} {address.partition('@')[0]}"
    return bool(_BOT.search(who)) and not _CODING_AGENT.search(who)


def mentions(message: Message) -> list[Mention]:
    """The commits that it may have reverted. A rebase or a squash changes ids, so every kind of name is given."""
    text = f"{message.subject}\n{message.headline}\n{message.rest}"
    found = []
    if reapplied := _REAPPLY_SUBJECT.match(message.headline):
        found.append(Mention("headline", bare_headline(f"Revert {reapplied[1]}"), True))
    # The pattern is slow, and few messages have either word.
    if ("evert" in text.lower() or "back" in text.lower()) and _REVERT_WORD.search(text):
        found += [Mention("id", id, True, mainline) for id, mainline in _REVERT_LINE.findall(message.rest) if id]
        if quoted := _QUOTED_SUBJECT.fullmatch(message.headline):
            found.append(Mention("headline", bare_headline(quoted[1] or quoted[3]), True))
        if plain := _REVERT_OF_A_NAME.search(message.headline):
            found.append(Mention("id", plain[1], True) if plain[1] else Mention("pull_request", plain[2], True))
        after_the_word = [part for line in text.split("\n") for part in _REVERT_WORD.split(line, maxsplit=1)[1:]]
        found += [Mention("id", id) for id in _COMMIT_ID.findall(text)]
        found += [Mention("pull_request", number) for number in _NUMBER.findall(text)]
        found += [Mention("headline", bare_headline(it)) for it in (*after_the_word, *_QUOTATION.findall(text))]
    firsts = {(mention.kind, mention.name): mention for mention in reversed(found[:_MOST_MENTIONS]) if mention.name}
    return list(firsts.values())


def bare_headline(headline: str) -> str:
    """Without what people drop or change when they quote one: its kind, its numbers, capitals and punctuation."""
    return " ".join(re.findall(r"\w+", _NUMBER.sub("", _KIND_OF_CHANGE.sub("", headline)).lower()))


def pull_request(message: Message) -> str:
    """The number of the one that it merged or squashed. Empty if it gives none."""
    found = _OWN_NUMBER.search(message.subject) or _OWN_NUMBER.match(message.rest.rpartition("\n")[2])
    return "".join(found.groups("")) if found else ""


def explanation(body: str) -> str:
    """The body without the sentence that `git revert` writes."""
    return _REVERT_LINE.sub("", body).strip().lstrip(",. \n") if "everts" in body else body


def revert_reason(headline: str, body: str) -> str:
    """Empty where the revert gives none."""
    quoted = _QUOTED_SUBJECT.fullmatch(headline)
    in_subject = (quoted[2] or "").strip(" ,.:-") if quoted else headline
    return ": ".join(filter(None, [in_subject, explanation(body)]))


def share_of_prose(body: str) -> float:
    """From 0, for a body that only lists changes, to 1."""
    if "* " not in body and "- " not in body and "• " not in body:
        return 1
    return len(_SHORT_ITEM.sub("", body)) / len(body)


def as_sentences(body: str) -> str:
    """Each item becomes a sentence, given once, so that the items stay apart when they are shown on one line."""
    # In a quoted diff, a dash means a removed line.
    if not _START_OF_ITEM.search(body) or re.search(r"^[ \t]*\+", body, re.MULTILINE):
        return body
    parts = dict.fromkeys(filter(None, map(str.strip, _BETWEEN_PARTS.split(body))))
    return " ".join(part if part[-1] in ".,:;!?。" else f"{part}." for part in parts)


def _without_tool_lines(body: str) -> str:
    if not body:
        return ""
    body = _TOOL_LINE.sub("", _TOOL_BLOCK.sub("", body)).strip()
    above, _, last_paragraph = body.rpartition("\n\n")
    return above.rstrip() if all(map(_TRAILER.fullmatch, last_paragraph.split("\n"))) else body
