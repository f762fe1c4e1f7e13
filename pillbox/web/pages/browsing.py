"""The pages that list things."""

from functools import partial

from starlette.responses import RedirectResponse, Response

from pillbox.errors import PillboxError
from pillbox.model import Results
from pillbox.operations import browsing, searching
from pillbox.web import failures
from pillbox.web.pages.visit import PAGE, Visit


def home(visit: Visit) -> Response:
    for name in visit.site.bottles():
        return RedirectResponse(visit.bottle_url(name), 303)
    return visit.show("welcome.html")


def overview(visit: Visit) -> Response:
    return visit.show("overview.html", **vars(browsing.overview(visit.bottle, PAGE)))


def search(visit: Visit) -> Response:
    asked = {name: visit.given.get(name, "") for name in ("query", "compound", "author", "files", "state", "bottle")}
    query, compound, state, offset = asked["query"], asked["compound"], asked["state"] or "live", visit.offset
    choices = browsing.filter_choices(visit.store)
    results, refusal = Results(), None
    try:
        if visit.name:
            everywhere = partial(searching.search_all, visit.bottle.home, visit.bottle.other, visit.bottle)
            search = everywhere if asked["bottle"] else partial(searching.search, visit.bottle)
            results = search(
                query,
                compound=compound,
                author=asked["author"],
                files=asked["files"],
                state=state,
                limit=PAGE,
                offset=offset,
            )
        else:
            results = visit.store.search(query, compound=compound, state=state, limit=PAGE, offset=offset)
    except PillboxError as error:
        # Shown below the form, which keeps what was typed.
        refusal = error
    status = failures.STATUS[refusal.code] if refusal else 200
    return visit.show("search.html", status, asked=asked, choices=choices, results=results, error=refusal)


def timeline(visit: Visit) -> Response:
    state = visit.given.get("state", "")
    return visit.show("timeline.html", **vars(browsing.timeline(visit.bottle, state, PAGE, visit.offset)), state=state)


def prescription(visit: Visit) -> Response:
    details = browsing.prescription_details(visit.bottle, visit.id, PAGE, visit.offset, hidden_too=True)
    return visit.show("prescription.html", **vars(details))


def archive(visit: Visit) -> Response:
    return visit.show("archive.html", **vars(browsing.archive(visit.store, PAGE, visit.offset)))
