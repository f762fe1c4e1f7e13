"""The Python API. Like any front end, it checks its arguments and calls the core.

Whatever has no underscore here is kept in every later release, which the core's own methods need not be.
"""

import inspect
import logging
import os
from collections.abc import Callable, Iterable
from functools import partial, wraps
from numbers import Integral
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar, Unpack, get_args

from pillbox.errors import invalid
from pillbox.format import fields, paths
from pillbox.history.results import HistoryResults, Why
from pillbox.model import CapsuleKeys, Pill, PillKeys, Prescription, Results, Saved
from pillbox.store import bottle, capsules, prescriptions, searching
from pillbox.store.store import Store
from pillbox.store.why import in_bottle

T = TypeVar("T")
P = ParamSpec("P")
Place = str | os.PathLike[str]


def _checked(method: Callable[P, T]) -> Callable[P, T]:
    """Refuses an argument that is not of its annotated type, before it can fail somewhere less clear."""
    signature = _with_keys_named(inspect.signature(method))

    @wraps(method)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        bound = signature.bind(*arguments, **options)
        for name, value in bound.arguments.items():
            bound.arguments[name] = _as_declared(name, signature.parameters[name].annotation, value)
        return method(*bound.args, **bound.kwargs)

    vars(call)["__signature__"] = signature
    return call


def _with_keys_named(signature: inspect.Signature) -> inspect.Signature:
    """With a parameter for each of the `**keys`, so that `help()` shows them and any other name is refused."""
    parameters = dict(signature.parameters)
    if keys := parameters.pop("keys", None):
        (typed_dict,) = get_args(keys.annotation)
        for name, annotation in typed_dict.__annotations__.items():
            field = fields.BY_NAME[name]
            default = None if field.type == "text" else field.default
            parameters[name] = inspect.Parameter(name, keys.KEYWORD_ONLY, default=default, annotation=annotation)
    return signature.replace(parameters=list(parameters.values()))


def _as_declared(name: str, declared: object, value: Any) -> object:
    if declared == str | None and not value:
        return None
    if declared in (str, str | None) and not isinstance(value, str):
        raise invalid("`{name}` must be a string, not {value!r:.80}.", name=name, value=value)
    if declared is int:
        if not (isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())):
            raise invalid("`{name}` must be a whole number, not {value!r:.80}.", name=name, value=value)
        return int(value)
    if declared == Iterable[str] and not isinstance(value, str):
        value = list(value) if isinstance(value, Iterable) else value
        if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise invalid("`{name}` must be a list of strings, not {value!r:.80}.", name=name, value=value)
    if declared == Place or (declared == Place | None and value):
        if not (isinstance(value, str | os.PathLike) and isinstance(os.fspath(value), str)):
            raise invalid("`{name}` must be a path, not {value!r:.80}.", name=name, value=value)
        return os.fspath(value)
    return value


class _Shared:
    _store: Store

    @_checked
    def discard(self, id: str) -> Pill:
        """Hide it from search, until `restore`."""
        return self._store.discard(id)

    @_checked
    def restore(self, id: str) -> Pill:
        return self._store.restore(id)

    @_checked
    def purge(self, id: str) -> Pill:
        """Delete its file. Git keeps whatever was committed."""
        return self._store.purge(id)

    def close(self) -> None:
        """Release the index. A later call opens it again."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Bottle(_Shared):
    """The bottle at or above `directory`. Safe to share between threads, and with other processes.

    `home` is the home store, by default `~/.pillbox`. A long-lived process should pass `watch=True`.
    With `semantic=False`, an installed embedding model is not used.
    Wherever an id is taken, the start of one will do if it is unique.
    """

    _store: bottle.Bottle

    @_checked
    def __init__(
        self, directory: Place = ".", *, home: Place | None = None, watch: bool = False, semantic: bool = True
    ) -> None:
        self._store = bottle.Bottle(paths.directory(directory), paths.home_store(home), watch=watch, semantic=semantic)
        self.directory: Path = self._store.directory

    @classmethod
    @_checked
    def create(cls, directory: Place = ".", *, home: Place | None = None) -> Self:
        """Make `directory` a project with a bottle. If it has one, that is opened."""
        created = bottle.Bottle.create(paths.directory(directory), paths.home_store(home))
        return cls(created.directory, home=created.home)

    @_checked
    def open_prescription(self, title: str, *, agent: str | None = None) -> Prescription:
        opened = self._store.open_prescription(title, agent=agent)
        _warn(opened.warnings)
        return opened.prescription

    @_checked
    def prescription(self, id: str) -> Prescription:
        return prescriptions.read(self._store, id)

    @_checked
    def prescriptions(self, *, state: str | None = None, limit: int = 100, offset: int = 0) -> list[Prescription]:
        """Newest first. `state` is open, closed, discarded or all; without it, the first two."""
        with self._store.snapshot() as view:
            return view.prescriptions(state, limit, offset)[0]

    @_checked
    def close_prescription(self, id: str, summary: str | None = None, *, agent: str | None = None) -> Prescription:
        """Store the summary, if any, and close. Closing again succeeds, and keeps a new summary too."""
        closed = self._store.close_prescription(id, summary, agent=agent)
        _warn(closed.warnings)
        return closed.prescription

    @_checked
    def discard_prescription(self, id: str) -> Prescription:
        """Close it and hide its pills, until `restore_prescription`."""
        return prescriptions.discard(self._store, id)

    @_checked
    def restore_prescription(self, id: str) -> Prescription:
        return prescriptions.restore(self._store, id)

    @_checked
    def purge_prescription(self, id: str) -> Prescription:
        """Delete it with its pills. Gives `conflict` if one of them is neither committed nor discarded."""
        return prescriptions.purge(self._store, id)

    @_checked
    def store(
        self,
        prescription_id: str | None,
        title: str,
        content: str,
        *,
        prescription_title: str | None = None,
        agent: str | None = None,
        **keys: Unpack[PillKeys],
    ) -> Saved:
        """Add a pill to an open prescription. The same title and content again return the first pill.

        With no `prescription_id`, it goes to your open prescription of `prescription_title`, or to a new one.
        If a model wrote it, give your program's name as `agent`.
        """
        return self._store.store(
            prescription_id or "", title, content, prescription_title=prescription_title, agent=agent, **keys
        )

    @_checked
    def search(
        self,
        query: str | None = None,
        *,
        compound: str | None = None,
        files: Iterable[str] = (),
        author: str | None = None,
        prescription_id: str | None = None,
        state: str = "live",
        ref: str | None = None,
        bottle: str | None = None,
        limit: int = 10,
        offset: int = 0,
    ) -> Results:
        """Best match first; with no query, newest first.

        `state` is live, superseded, discarded or all. `ref` reads a commit instead of the work tree,
        and `"*"` what other branches and work trees have that this one never had. `bottle="*"` searches every
        bottle that is known on this machine.
        """
        if bottle not in (None, searching.EVERY_BOTTLE):
            raise invalid('`bottle` takes only "*". To search one other project, open a `Bottle` there.')
        own = self._store
        search = partial(searching.search_all, own.home, own.other, own) if bottle else partial(searching.search, own)
        return search(
            query,
            compound=compound,
            files=files,
            author=author,
            prescription_id=prescription_id,
            state=state,
            ref=ref,
            limit=limit,
            offset=offset,
        )

    @_checked
    def read(self, id: str, *, ref: str | None = None) -> Pill:
        return self._store.read(id, ref)

    @_checked
    def revise(
        self,
        id: str,
        *,
        title: str | None = None,
        content: str | None = None,
        clear: Iterable[str] = (),
        version: str | None = None,
        agent: str | None = None,
        **keys: Unpack[PillKeys],
    ) -> Saved:
        """Set the fields that are given. An empty value changes nothing, but `pinned=False` unpins.

        `supersedes` adds to the list. `clear` takes the names of lists and flags, `discarded` among them. With the
        `version` of an earlier read, a pill that has changed since gives `conflict`. `agent` is as for `store`.
        """
        versions = [version] if version else []
        return self._store.revise(id, title=title, content=content, clear=clear, versions=versions, agent=agent, **keys)

    @_checked
    def confirm(self, ids: Iterable[str], reason: str | None = None) -> list[Pill]:
        """Record that these pills are still true of the code as it is now. `reason` is one line for reviewers."""
        return self._store.confirm(ids, reason)

    @_checked
    def history_search(self, query: str | None = None, *, files: Iterable[str] = (), limit: int = 10) -> HistoryResults:
        """The commits that bear on a question, an issue or a traceback, and the files most likely to matter.

        With `files`, only commits to those. One may have a line or a symbol, as for `why`. With neither a query nor
        files, the most telling commits and the most-fixed files.
        """
        return self._store.history().search(query, files, limit)

    @_checked
    def why(self, path: str, *, limit: int = 10) -> Why:
        """The pills about `PATH`, `PATH:LINE` or `PATH#SYMBOL`, and the commits that shaped it."""
        return in_bottle(self._store, path, limit)


class Capsules(_Shared):
    """The capsules in `home`, by default `~/.pillbox`. `watch` and `semantic` are as for `Bottle`."""

    _store: capsules.Capsules

    @_checked
    def __init__(self, home: Place | None = None, *, watch: bool = False, semantic: bool = True) -> None:
        self.home: Path = paths.home_store(home)
        self._store = capsules.Capsules(self.home, watch=watch, semantic=semantic)

    @_checked
    def store(self, title: str, content: str, **keys: Unpack[CapsuleKeys]) -> Saved:
        return self._store.store(title, content, **keys)

    @_checked
    def search(
        self,
        query: str | None = None,
        *,
        compound: str | None = None,
        state: str = "live",
        limit: int = 10,
        offset: int = 0,
    ) -> Results:
        """Best match first; with no query, newest first."""
        return self._store.search(query, compound=compound, state=state, limit=limit, offset=offset)

    @_checked
    def read(self, id: str) -> Pill:
        return self._store.read(id)

    @_checked
    def revise(
        self,
        id: str,
        *,
        title: str | None = None,
        content: str | None = None,
        clear: Iterable[str] = (),
        version: str | None = None,
        **keys: Unpack[CapsuleKeys],
    ) -> Saved:
        """As `Bottle.revise`."""
        versions = [version] if version else []
        return self._store.revise(id, title=title, content=content, clear=clear, versions=versions, **keys)


def _warn(problems: Iterable[str]) -> None:
    """For a call whose result has no place for them. A Python warning would fail a program that makes those errors."""
    for problem in problems:
        logging.getLogger("pillbox").warning("`pillbox commit` will refuse this. %s", problem)
