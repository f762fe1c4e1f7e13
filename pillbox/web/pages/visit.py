"""One request for a page: the store that it is about, what it sent, and the ways to answer it."""

import re
from collections.abc import Callable
from urllib.parse import parse_qsl, quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from pillbox.errors import Message, PillboxError, invalid
from pillbox.review import seen
from pillbox.store.location import Absence
from pillbox.web import failures, guard, language, templating
from pillbox.web.linking import Linker
from pillbox.web.notices import Notice
from pillbox.web.place import Place, with_query
from pillbox.web.screen import Screen

PAGE = 20


class Visit(Place):
    page_size = PAGE

    def __init__(self, request: Request, body: bytes = b"") -> None:
        root, _ = guard.split_root(request.scope["path"])
        super().__init__(request.app.state.site, root, request.path_params.get("name"), is_shown=True)
        self.request = request
        self.language = language.preferred(request.headers.get("accept-language", ""))
        self.given = QueryParams(body.decode(errors="replace")) if request.method == "POST" else request.query_params
        self.id: str = request.path_params.get("id", "")
        self.path = quote(request.scope["path"])
        self.screen = Screen(self, self.given)

    @property
    def offset(self) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", given := self.given.get("offset") or "0"):
            raise invalid("The page number in this address is not valid. Start again from the menu.")
        return int(given)

    @property
    def back(self) -> str:
        """Where to go after a change: a page of ours, whatever the form says."""
        _, given = guard.split_root(self.given.get("back", ""))
        return self.root + given if re.fullmatch(r"/(?![/\\])[!-~]*", given) else self.base

    @property
    def fingerprint(self) -> str:
        """The same for both requests of a double click."""
        return seen.digest(self.path, self.given.multi_items())

    @property
    def notice(self) -> Notice | None:
        return self.site.notices.get(self.request.query_params.get("done", ""))

    @property
    def linker(self) -> Linker:
        return Linker(self, self.language)

    def url(self, **changes: object) -> str:
        """This page, with some parameters changed. An empty one is left out."""
        kept = [pair for pair in self.request.query_params.multi_items() if pair[0] not in (*changes, "done")]
        return with_query(self.path, [*kept, *changes.items()])

    def show(self, template: str, status: int = 200, /, **values: object) -> Response:
        page = templating.render(self.language, template, here=self, **values)
        return HTMLResponse(page, status, {"content-language": self.language.code, "vary": "accept-language"})

    def done(self, text: str, *, then: str | None = None) -> Response:
        return self.announce(Notice(text, bottles=(self.name,) if self.name else ()), then=then)

    def announce(self, notice: Notice, *, then: str | None = None) -> Response:
        self.site.notices.add(notice)
        # The review page updates itself, so that a key press need not wait for a new queue.
        if "x-notice-only" in self.request.headers:
            return self.show("notice.html", notice=notice, back=self.back)
        path, _, query = (then or self.back).partition("#")[0].partition("?")
        return RedirectResponse(with_query(path, [*parse_qsl(query), ("done", notice.key)]), 303)

    def failed(self, error: PillboxError, status: int | None = None) -> Response:
        # Whatever went wrong in a project that is no longer there, that is the reason.
        if self.name and (absence := self.site.absence(self.name)):
            return self.show_absence(self.name, absence, status or 404)
        return self.show("error.html", status or failures.STATUS[error.code], error=error, absent=None)

    def show_absence(self, name: str, absence: Absence, status: int) -> Response:
        return self.show("error.html", status, error=failures.as_error(name, absence), absent=absence)

    def earlier_page(self, has_items: Callable[[int], object]) -> Response:
        """For a page that was emptied: the one before it, or else the first. The notice of the change comes along."""
        previous = max(self.offset - PAGE, 0)
        offset = previous if previous and has_items(previous) else 0
        kept = [pair for pair in self.request.query_params.multi_items() if pair[0] != "offset"]
        return RedirectResponse(with_query(self.path, [*kept, ("offset", offset)]), 303)


def route(method: str, path: str, page: Callable[[Visit], Response]) -> Route:
    def answer(visit: Visit) -> Response:
        try:
            return page(visit)
        except Exception as error:  # noqa: BLE001
            return visit.failed(failures.foreseen(error))

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(answer, Visit(request, await request.body()))

    return Route(path, endpoint, methods=[method])


def no_such_page(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    visit = Visit(request)
    message = Message("There is no page at this address. Choose one from the menu.")
    response = visit.failed(PillboxError("not_found", message), error.status_code)
    response.headers.update(error.headers or {})
    return response
