"""The project's conversations, from every client: how many are unread, the next page, and marking it as read."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from pillbox import __version__
from pillbox.errors import invalid
from pillbox.format import dates
from pillbox.learn import bookmark, claude_code, codex, copilot, gemini, logs, opencode, pages
from pillbox.learn.folders import Folders
from pillbox.learn.logs import Log, Search, Turn, Typed
from pillbox.learn.pages import Conversation, Page

LOG_FINDERS = {
    "Claude Code": claude_code.find,
    "Codex": codex.find,
    "Gemini CLI": gemini.find,
    "Copilot CLI": copilot.find,
    "OpenCode": opencode.find,
}
_UNDATED = datetime.min.replace(tzinfo=UTC)


@dataclass
class _Unread:
    """A text that may have been typed several times: the `first` of them with its `log`, and the `keys` of all."""

    log: Log
    first: Typed
    keys: set[str] = field(default_factory=set)


class Conversations:
    """`home` is Pillbox's home store. `user_home` and `variables`, the environment, say where the clients' logs are."""

    def __init__(self, project: Path, home: Path, user_home: Path, variables: Mapping[str, str]) -> None:
        self._project = project
        self._home = home
        self._bookmark = bookmark.load(project, home)
        self._folders = Folders(project, self._bookmark.roots, self._bookmark.nested)
        self._search = Search(user_home, variables, self._folders.roots)

    def count_unread(self) -> int:
        """The logs that are new or have grown. It reads only their first lines, so some may have nothing to show."""
        known = {*self._bookmark.finished, *self._bookmark.not_understood}
        return sum(bool(log.folder) and log.key not in known for log in self._logs())

    def has_unreadable(self) -> bool:
        """Whether `count_unread` has passed over logs that could not be opened or understood."""
        return bool(self._search.failures or self._bookmark.not_understood)

    def page(
        self,
        *,
        since: str | None = None,
        limit: int | None = None,
        with_read: bool = False,
        as_json: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Page:
        """The oldest of what is unread. Call `note_shown` once it has reached its reader.

        A program that asks for JSON and gives a `limit` gets that many conversations, whatever their size.
        """
        earliest = _earliest(since)
        if limit is not None and limit < 0:
            raise invalid("--limit cannot be negative. Give a number of conversations.")
        found = self._logs()
        finished = set(self._bookmark.finished) & {log.key for log in found}
        if self._bookmark.version != __version__:
            finished.clear()
        opened = [log for log in found if with_read or log.key not in finished]
        messages, problems = self._read(opened, progress)

        already_read = set(self._bookmark.read_again if with_read else self._bookmark.read)
        unread = _distinct(messages, already_read, earliest)
        headings = {log: self._heading(log, typed) for log, typed in messages.items()}
        conversations = _fill(unread, headings, limit, as_json)
        count = sum(len(conversation.messages) for conversation in conversations)
        shown = {key for item in unread[:count] for key in item.keys}
        left = unread[count:]

        read = shown.union(self._bookmark.read)
        wholly_read = [log for log, typed in messages.items() if all(it.key in read for it in typed)]
        self._bookmark = replace(
            self._bookmark,
            finished=sorted(finished),
            not_understood=[log.key for log in problems],
            version=__version__,
            roots=list(map(str, self._folders.roots)),
            nested=sorted(map(str, self._folders.nested)),
            read_again=self._bookmark.read_again if with_read else [],
            shown=sorted(shown),
            # After its last page, `--all` starts from the beginning again.
            shown_again=sorted(already_read | shown) if with_read and left else [],
            shown_finished=[log.key for log in wholly_read if log not in problems],
        )
        failures = [f"{path}: {reason}." for path, reason in self._search.failures.items()]
        remaining_bytes = sum(pages.estimated_size(item.first.text, item.first.after) for item in left)
        keys = {message.key for typed in messages.values() for message in typed}
        return Page(
            conversations,
            remaining=len({item.log for item in left}),
            remaining_bytes=remaining_bytes,
            problems=[*failures, *problems.values()],
            older=len(keys - already_read) - sum(len(item.keys) for item in unread),
            on_earlier_pages=len(keys & already_read) if with_read else 0,
        )

    def note_shown(self) -> None:
        """Remember which page that was. If it was empty, its logs are finished without any marking."""
        if not self._bookmark.shown:
            self._bookmark.finished = sorted({*self._bookmark.finished, *self._bookmark.shown_finished})
        bookmark.save(self._project, self._home, self._bookmark)

    def mark_read(self) -> int:
        """Mark the page that was last shown, and nothing that was typed since. Returns the number of messages."""
        old = self._bookmark
        if old.shown:
            self._bookmark = bookmark.Bookmark(
                read=sorted({*old.read, *old.shown}),
                read_again=old.shown_again,
                finished=sorted({*old.finished, *old.shown_finished}),
                not_understood=old.not_understood,
                version=old.version,
                roots=old.roots,
                nested=old.nested,
            )
            bookmark.save(self._project, self._home, self._bookmark)
        return len(old.shown)

    def _logs(self) -> list[Log]:
        """Oldest first. Those that do not say whose they are come too, so that they can be named."""
        found = [log for find in LOG_FINDERS.values() for log in find(self._search)]
        ours = [log for log in found if not log.folder or self._folders.owner(log.folder) == "project"]
        return sorted(ours, key=lambda log: (log.started or _UNDATED, log.id))

    def _read(
        self, opened: list[Log], progress: Callable[[int, int], None] | None
    ) -> tuple[dict[Log, list[Typed]], dict[Log, str]]:
        """The messages that each log gave, and what is wrong with each log that was not wholly understood."""
        messages, problems = {}, {}
        for done, log in enumerate(opened, 1):
            place = f"{log.path} ({log.id})" if log.path.suffix == ".db" else log.path
            try:
                transcript = log.read()
            except OSError as error:
                problems[log] = f"{place}: {logs.reason(error)}."
            else:
                if log.folder or not transcript.messages:
                    messages[log] = self._ours(transcript.messages)
                else:
                    problems[log] = f"{place} does not say which project it belongs to."
                if not transcript.is_understood:
                    what = "a part with no message" if transcript.messages else "no message"
                    problems[log] = f"{place} has {what} in a format that Pillbox knows."
            if progress:
                progress(done, len(opened))
        return messages, problems

    def _ours(self, messages: list[Typed]) -> list[Typed]:
        """A conversation can move. A folder that it went to, and that is gone, was most likely a work tree."""
        ours, was_away = [], False
        for message in messages:
            is_away = self._folders.owner(message.folder) == "other"
            if not is_away:
                # The agent's last words may have answered what was typed in the other project.
                ours.append(replace(message, after=Turn()) if was_away else message)
            was_away = is_away
        return ours

    def _heading(self, log: Log, messages: list[Typed]) -> Conversation:
        folders = dict.fromkeys([log.folder, *(message.folder for message in messages)])
        gone = next((it for it in folders if os.path.isabs(it) and self._folders.is_untraceable(it)), "")
        return Conversation(log.client, log.id, log.started, [], gone.removeprefix(f"{self._project}{os.sep}"))


def _earliest(since: str | None) -> datetime:
    try:
        return _UNDATED if since is None else dates.read_time(since)
    except dates.BadDate:
        raise invalid("--since {since!r} is not a clear date. Write it like 2026-03-15.", since=since) from None


def _distinct(messages: Mapping[Log, Iterable[Typed]], already_read: set[str], earliest: datetime) -> list[_Unread]:
    by_text: dict[str, _Unread] = {}
    for log, typed in messages.items():
        for message in typed:
            if message.key not in already_read and (message.time or log.started or earliest) >= earliest:
                by_text.setdefault(" ".join(message.text.split()), _Unread(log, message)).keys.add(message.key)
    return list(by_text.values())


def _fill(
    unread: list[_Unread], headings: Mapping[Log, Conversation], limit: int | None, as_json: bool
) -> list[Conversation]:
    """As many of the first messages as fit. A long conversation goes on over several pages."""
    conversations: dict[Log, Conversation] = {}
    is_bounded = limit is None or not as_json
    used = 0
    for item in unread:
        log = item.log
        conversation = headings[log]
        if log not in conversations:
            if len(conversations) == limit:
                break
            used += pages.size(conversation, as_json=as_json)
        message = pages.message(item.first.text, item.first.after, len(item.keys))
        used += pages.size(message, as_json=as_json)
        if is_bounded and conversations and used > pages.PAGE_BYTES:
            break
        conversations.setdefault(log, conversation).messages.append(message)
    return list(conversations.values())
