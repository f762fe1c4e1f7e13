"""The pages that list things."""

from functools import partial

from starlette.responses import RedirectResponse, Response

from pillbox.errors import PillboxError
from pillbox.model import Results
from pillbox.operations import activity, browsing, searching
from pillbox.web import failures
from pillbox.web.pages.visit import PAGE, Visit


def home(visit: Visit) -> Response:
    for name in visit.site.remembered():
        if absence := visit.site.absence(name):
            return visit.show_absence(name, absence, 200)
        return RedirectResponse(visit.bottle_url(name), 303)
    return visit.show("welcome.html")


def overview(visit: Visit) -> Response:
    period = visit.given.get("period", "")
    period = period if period in activity.PERIODS else activity.RECENT
    return visit.show("overview.html", **vars(browsing.overview(visit.bottle, PAGE, period)), chosen_period=period)


def search(visit: Visit) -> Response:
    asked = {name: visit.given.get(name, "") for name in ("query", "compound", "author", "files", "state", "bottle")}
    choices = browsing.filter_choices(visit.store)
    results, refusal = Results(), None
    try:
        results = _search(visit, asked, visit.offset)
    except PillboxError as error:
        # Shown below the form, which keeps what was typed.
        refusal = error
    if visit.offset and not results.hits and not refusal:
        return visit.earlier_page(lambda offset: _search(visit, asked, offset).hits)
    status = failures.STATUS[refusal.code] if refusal else 200
    return visit.show("search.html", status, asked=asked, choices=choices, results=results, error=refusal)


def _search(visit: Visit, asked: dict[str, str], offset: int) -> Results:
    query, compound, state = asked["query"], asked["compound"], asked["state"] or "live"
    if not visit.name:
        return visit.store.search(query, compound=compound, state=state, limit=PAGE, offset=offset)
    everywhere = partial(searching.search_all, visit.bottle.home, visit.bottle.other, visit.bottle)
    search = everywhere if asked["bottle"] else partial(searching.search, visit.bottle)
    return search(
        query,
        compound=compound,
        author=asked["author"],
        files=asked["files"],
        path_part=asked["files"].strip(),
        state=state,
        limit=PAGE,
        offset=offset,
    )


def timeline(visit: Visit) -> Response:
    state = visit.given.get("state", "")
    page_at = partial(browsing.timeline, visit.bottle, state, PAGE)
    page = page_at(visit.offset)
    if visit.offset and not page.prescriptions:
        return visit.earlier_page(lambda offset: page_at(offset).prescriptions)
    return visit.show("timeline.html", **vars(page), state=state)


def prescription(visit: Visit) -> Response:
    page_at = partial(browsing.prescription_details, visit.bottle, visit.id, PAGE, hidden_too=True)
    details = page_at(visit.offset)
    if visit.offset and not details.results.hits:
        return visit.earlier_page(lambda offset: page_at(offset).results.hits)
    return visit.show("prescription.html", **vars(details))


def archive(visit: Visit) -> Response:
    page_at = partial(browsing.archive, visit.store, PAGE)
    page = page_at(visit.offset)
    if visit.offset and page.is_empty:
        return visit.earlier_page(lambda offset: not page_at(offset).is_empty)
    return visit.show("archive.html", **vars(page))
