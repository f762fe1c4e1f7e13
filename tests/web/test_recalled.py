"""The Overview's list of the pills that were recalled most."""

import os
import re

from tests.recall.session import Session, records
from tests.web.serving import SHOP


def rows(client):
    card = client.get(SHOP).text.partition('id="recalled"')[2].partition("</section>")[0]
    return re.findall(r'>([^<]+)</a><span class="muted">([^<]+)<', card)


def test_titles_at_a_start_do_not_count(client, project):
    project.store("Only listed")
    Session(project.path).start()
    assert "No pill has been recalled yet" in client.get(SHOP).text


def test_the_most_recalled_pill_leads(client, project):
    project.store("Seldom", files=["a.py"])
    project.store("<i>Often", files=["b.py"])
    for id, path in (("one", "a.py"), ("one", "b.py"), ("one", "b.py"), ("two", "b.py")):
        Session(project.path, id).read(path)
    assert rows(client) == [("&lt;i&gt;Often", "2 times"), ("Seldom", "1 time")]


def test_discarded_and_deleted_pills_and_expired_conversations_are_left_out(client, project):
    discarded, deleted, _ = (project.store(title, files=[title]) for title in ("Discarded", "Deleted", "Kept"))
    Session(project.path).shell("cat Discarded Deleted Kept")
    assert len(rows(client)) == 3
    project.bottle.discard(discarded.id)
    (project.path / deleted.path).unlink()
    assert rows(client) == [("Kept", "1 time")]
    os.utime(records(project)[0], (0, 0))
    assert rows(client) == []
