"""The repository's history: the commits that bear on a question, and why code is as it is."""

import re

from starlette.responses import RedirectResponse, Response

from pillbox.errors import PillboxError
from pillbox.format.text import listed, unix_lines
from pillbox.history.results import HistoryResults
from pillbox.history.story import Story
from pillbox.model import MAX_RESULTS
from pillbox.review.commit_details import commit_details
from pillbox.store.flags import explain_in_full
from pillbox.web import failures
from pillbox.web.pages.visit import PAGE, Visit

# Proxies and chat programs cut off or refuse much longer addresses.
_LONGEST_URL = 2_000
# Each "Show more" on Why shows this many times as many commits.
_GROWTH = 5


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
    history, place, limit = visit.history, visit.given.get("path", ""), _limit(visit)
    more = int(given) if re.fullmatch("[0-9]", given := visit.given.get("more", "")) else 0
    story, found, refusal = Story(HistoryResults()), None, None
    if place.strip():
        try:
            story = history.story(history.locate(place), PAGE * _GROWTH**more)
            found = visit.why(place, limit, story.found)
        except PillboxError as error:
            refusal = error
    # As in a search, finding nothing is an answer: an old pill may link here with a file that was never committed.
    status = failures.STATUS[refusal.code] if refusal and refusal.code != "not_found" else 200
    return visit.show(
        "why.html",
        status,
        place=place,
        found=found,
        story=story,
        described={commit.id: commit for commit in story.found.commits},
        more=more,
        may_have_more_pills=found and len(found.pills) == limit < MAX_RESULTS,
        error=refusal,
    )


def one(visit: Visit) -> Response:
    repository = visit.history.repository() or visit.bottle.require_repository("Showing a commit")
    is_id = re.fullmatch("[0-9a-f]{7,64}", visit.id)
    folder, repository = (is_id and visit.history.submodule_with(visit.id)) or ("", repository)
    commit, end = commit_details(repository, visit.id, PAGE, visit.offset), visit.offset + PAGE
    return visit.show("commit.html", commit=commit, folder=folder, next_offset=end if end < commit.file_count else None)


def evidence(visit: Visit) -> Response:
    with visit.bottle.snapshot() as view:
        pill = view.read(visit.id)
        explanation = explain_in_full(view, pill)
    return visit.show("evidence.html", pill=pill, explanation=explanation)


def _asked(visit: Visit) -> dict[str, str]:
    """The form has a path on each line. An address may also repeat `files`, as the API's do."""
    return {
        "query": unix_lines(visit.given.get("query", "")),
        "files": unix_lines("\n".join(visit.given.getlist("files"))),
    }


def _limit(visit: Visit) -> int:
    return MAX_RESULTS if visit.given.get("more") else PAGE
