"""The pages that list things."""

from functools import partial

from starlette.responses import RedirectResponse, Response

from pillbox.errors import PillboxError
from pillbox.model import Results
from pillbox.recall import conversations, places
from pillbox.review import overviews, pruning
from pillbox.review.log import log
from pillbox.review.queue import queue
from pillbox.store import searching, watches
from pillbox.store.details import pill_details, prescription_details
from pillbox.store.location import LeftOut
from pillbox.web import differences, failures
from pillbox.web.pages.visit import PAGE, Visit


def home(visit: Visit) -> Response:
    site = visit.site
    for name in site.started_in() | site.bottles() | site.remembered():
        if absence := site.absence(name):
            return visit.show_absence(name, absence, 200)
        return RedirectResponse(visit.bottle_url(name), 303)
    return visit.show("welcome.html")


def overview(visit: Visit) -> Response:
    try:
        covered = visit.covered
    except PillboxError as error:
        was_never_there = visit.has_no_bottle and visit.name not in visit.site.remembered()
        if error.code == "bottle_not_found" and was_never_there and not isinstance(error, LeftOut):
            return visit.show("welcome.html")
        raise
    of_all = {
        "nested": overviews.nested_bottles(covered),
        "newest": overviews.newest(covered),
        "failures": covered.failures,
    }
    if visit.has_no_bottle:
        return visit.show("overview.html", **of_all, pills=None, prescriptions=None, problems=[])
    period = visit.given.get("period", "")
    period = period if period in overviews.PERIODS else overviews.RECENT
    recalled = conversations.recall_counts(places.records_for(visit.bottle.directory, visit.bottle.home))
    found = overviews.overview(visit.bottle, recalled, PAGE, period)
    return visit.show("overview.html", **vars(found), **of_all, chosen_period=period)


def search(visit: Visit) -> Response:
    if visit.has_no_bottle and (members := visit.covered.members):
        package = visit.in_bottle(members[0].bottle.name())
        return RedirectResponse(package.search_url(**{**visit.given, "bottle": "*"}), 303)
    asked = {name: visit.given.get(name, "") for name in ("query", "compound", "author", "files", "state", "bottle")}
    choices = overviews.filter_choices(visit.store)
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
    page_at = partial(overviews.timeline, visit.bottle, state, PAGE)
    page = page_at(visit.offset)
    if visit.offset and not page.prescriptions:
        return visit.earlier_page(lambda offset: page_at(offset).prescriptions)
    return visit.show("timeline.html", **vars(page), state=state)


def prescription(visit: Visit) -> Response:
    page_at = partial(prescription_details, visit.bottle, visit.id, PAGE, hidden_too=True)
    details = page_at(visit.offset)
    if visit.offset and not details.results.hits:
        return visit.earlier_page(lambda offset: page_at(offset).results.hits)
    return visit.show("prescription.html", **vars(details))


def archive(visit: Visit) -> Response:
    page_at = partial(overviews.archive, visit.store, PAGE)
    page = page_at(visit.offset)
    if visit.offset and page.is_empty:
        return visit.earlier_page(lambda offset: not page_at(offset).is_empty)
    return visit.show("archive.html", **vars(page))


def pill(visit: Visit) -> Response:
    visit.screen.commit()
    details = pill_details(visit.store, visit.id)
    return visit.show(
        "pill.html",
        **vars(details),
        would_revive=pruning.would_revive(details.pill, details.related),
        watched=watches.recorded(details.pill),
        unrecorded=watches.unrecorded(details.pill),
    )


def pill_log(visit: Visit) -> Response:
    """A page of its own, which the pill's page loads afterwards: in a long history, git takes a while."""
    pill = visit.bottle.read(visit.id)
    events = log(visit.bottle, pill.id) if visit.bottle.repository() else None
    return visit.show("history.html", pill=pill, events=events)


def review_queue(visit: Visit) -> Response:
    covered = visit.covered
    for member in covered.members:
        visit.screen.commit(member.bottle.name())
    found = queue(covered, visit.given.get("kind", ""), PAGE, visit.offset, from_the_top=False)
    return visit.show("review.html", **vars(found), contrasted=differences.contrasted)


def review_count(visit: Visit) -> Response:
    """For the overview, which does not wait for it."""
    return visit.show("review_count.html", waiting=queue(visit.covered, limit=0, explained=False).counts.total())
