"""The pages. A GET only reads; every change is a POST, answered by a redirect. A long question is a POST too."""

from starlette.routing import Route

from pillbox.web.pages import actions, browsing, changes, commits, editing
from pillbox.web.pages.visit import no_such_page, route

__all__ = ["ROUTES", "no_such_page"]

_BOTTLE = "/bottles/{name}"


def _of_either_store(base: str, item: str) -> list[Route]:
    return [
        route("GET", f"{base}/archive", browsing.archive),
        route("GET", f"{base}/purge", actions.ask_to_purge),
        route("POST", f"{base}/purge", actions.purge),
        route("POST", f"{base}/discard", actions.discard),
        route("POST", f"{base}/restore", actions.restore),
        route("GET", item, browsing.pill),
        route("GET", f"{item}/edit", editing.form),
        route("POST", f"{item}/edit", editing.save),
    ]


ROUTES = [
    route("GET", "/", browsing.home),
    route("GET", "/undo", actions.offer_undo),
    route("POST", "/undo", actions.undo),
    route("GET", _BOTTLE, browsing.overview),
    route("GET", f"{_BOTTLE}/search", browsing.search),
    route("GET", f"{_BOTTLE}/timeline", browsing.timeline),
    route("GET", f"{_BOTTLE}/prescriptions/{{id}}", browsing.prescription),
    route("GET", f"{_BOTTLE}/pills/{{id}}/history", browsing.pill_log),
    route("GET", f"{_BOTTLE}/history", commits.search),
    route("POST", f"{_BOTTLE}/history", commits.ask),
    route("GET", f"{_BOTTLE}/why", commits.why),
    route("GET", f"{_BOTTLE}/commits/{{id}}", commits.one),
    route("GET", f"{_BOTTLE}/pills/{{id}}/evidence", commits.evidence),
    route("GET", f"{_BOTTLE}/changes", changes.page),
    route("POST", f"{_BOTTLE}/changes", changes.commit),
    route("GET", f"{_BOTTLE}/changes/count", changes.count),
    route("POST", f"{_BOTTLE}/changes/preview", changes.preview),
    route("GET", f"{_BOTTLE}/review", browsing.review_queue),
    route("GET", f"{_BOTTLE}/review/count", browsing.review_count),
    route("POST", f"{_BOTTLE}/confirm", actions.confirm),
    route("POST", f"{_BOTTLE}/close", actions.close),
    *_of_either_store(_BOTTLE, f"{_BOTTLE}/pills/{{id}}"),
    route("GET", "/capsules", browsing.search),
    route("GET", "/capsules/new", editing.blank),
    route("POST", "/capsules/new", editing.add),
    *_of_either_store("/capsules", "/capsules/{id}"),
]
