"""The review queue."""

from starlette.responses import Response

from pillbox.operations.review import queue
from pillbox.web import markup
from pillbox.web.pages.visit import PAGE, Visit


def page(visit: Visit) -> Response:
    visit.screen.commit()
    found = queue(visit.bottle, visit.given.get("kind", ""), PAGE, visit.offset)
    return visit.show("review.html", **vars(found), contrasted=markup.contrasted)


def count(visit: Visit) -> Response:
    """For the overview, which does not wait for it."""
    return visit.show("review_count.html", waiting=queue(visit.bottle, limit=0, explained=False).counts.total())
