"""The repository's history: the commits that bear on a question, and why code is as it is."""

from starlette.responses import RedirectResponse, Response

from pillbox.errors import PillboxError
from pillbox.format.text import listed, unix_lines
from pillbox.history.results import HistoryResults
from pillbox.model import MAX_RESULTS
from pillbox.web import failures
from pillbox.web.pages.visit import PAGE, Visit

# Proxies and chat programs cut off or refuse much longer addresses.
_LONGEST_URL = 2_000


def ask(visit: Visit) -> Response:
    """The form is posted, because a whole issue does not fit in a URL. A question that does fit gets one."""
    url = visit.history_url(**_asked(visit), more=visit.given.get("more", ""))
    return RedirectResponse(url, 303) if len(url) <= _LONGEST_URL else search(visit)


def search(visit: Visit) -> Response:
    asked, limit = _asked(visit), _limit(visit)
    files = listed(asked["files"].split("\n"))
    history = visit.history
    found, refusal = HistoryResults(), None
    try:
        found = history.search(asked["query"], files, limit)
    except PillboxError as error:
        refusal = error
    return visit.show(
        "commits.html",
        failures.STATUS[refusal.code] if refusal else 200,
        asked=asked,
        is_asked=bool(asked["query"].strip() or files),
        found=found,
        may_have_more=len(found.commits) == limit < MAX_RESULTS,
        error=refusal,
    )


def why(visit: Visit) -> Response:
    explain, place, limit = visit.why, visit.given.get("path", ""), _limit(visit)
    found, refusal = None, None
    if place.strip():
        try:
            found = explain(place, limit)
        except PillboxError as error:
            refusal = error
    longest_list = max(len(found.pills), len(found.commits)) if found else 0
    # As in a search, finding nothing is an answer: an old pill may link here with a file that was never committed.
    status = failures.STATUS[refusal.code] if refusal and refusal.code != "not_found" else 200
    return visit.show(
        "why.html",
        status,
        place=place,
        found=found,
        may_have_more=longest_list == limit < MAX_RESULTS,
        error=refusal,
    )


def _asked(visit: Visit) -> dict[str, str]:
    """The form has a path on each line. An address may also repeat `files`, as the API's do."""
    return {
        "query": unix_lines(visit.given.get("query", "")),
        "files": unix_lines("\n".join(visit.given.getlist("files"))),
    }


def _limit(visit: Visit) -> int:
    return MAX_RESULTS if visit.given.get("more") else PAGE
