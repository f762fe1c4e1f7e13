"""One pill or capsule, and a pill's history."""

from starlette.responses import Response

from pillbox.operations import browsing, pruning
from pillbox.operations.log import log
from pillbox.web.pages.visit import Visit


def show(visit: Visit) -> Response:
    visit.screen.commit()
    details = browsing.pill_details(visit.store, visit.id)
    return visit.show("pill.html", **vars(details), would_revive=pruning.would_revive(details.pill, details.related))


def history(visit: Visit) -> Response:
    """A page of its own, which the pill's page loads afterwards: in a long history, git takes a while."""
    pill = visit.bottle.read(visit.id)
    events = log(visit.bottle, pill.id) if visit.bottle.repository() else None
    return visit.show("history.html", pill=pill, events=events)
