import gzip
import json

import pytest

from tests.importers.samples import engram, held, observation

FIRST = engram(observation(1, "Old", sync_id="obs-1"), observation(2, "Kept", sync_id="obs-2"))


def mutation(op, key="obs-1", at="2025-03-01T10:00:00Z", **payload):
    return {"entity": "observation", "entity_key": key, "op": op, "payload": json.dumps(payload), "occurred_at": at}


def chunk(*mutations, records="{}"):
    return gzip.compress(json.dumps(json.loads(records) | {"mutations": mutations}).encode())


@pytest.mark.parametrize(
    "chunks",
    [
        [chunk(mutation("delete", at="2020-01-01"), records=FIRST)],
        [chunk(records=FIRST), chunk(mutation("delete", deleted=True))],
        [chunk(mutation("delete", at="")), chunk(records=FIRST)],
        [chunk(mutation("upsert", deleted=True)), chunk(records=FIRST)],
    ],
)
def test_an_observation_that_a_mutation_deletes_is_left_out(project, chunks):
    for number, data in enumerate(chunks):
        project.write(f".engram/chunks/{number}.jsonl.gz", data)

    project.run("import", ".engram")

    assert list(held(project.bottle)) == ["Kept"]


def test_a_chunk_that_only_deletes_discards_the_pill(project):
    project.run("import", project.write("a.jsonl.gz", chunk(records=FIRST)))

    project.run("import", project.write("b.jsonl.gz", chunk(mutation("delete"))))

    assert project.titles() == ["Kept"]


def test_the_latest_mutation_wins_whatever_the_order_of_the_chunks(read):
    revived = mutation("upsert", at="2025-04-01 00:00:00", title="New", content="Better.")
    private = mutation("upsert", "obs-2", scope="personal")
    chunks = [chunk(revived, private), chunk(mutation("delete")), chunk(records=FIRST)]

    items = read({f".engram/chunks/{number}.jsonl.gz": data for number, data in enumerate(chunks)}).items

    item = items["engram:obs-1"]
    assert (item.title, item.deleted, item.created.year) == ("New", False, 2025)
    assert items["engram:obs-2"].personal


def test_a_mutation_that_is_not_understood_stops_the_import(project):
    project.write("a.jsonl.gz", chunk(mutation("archive"), records=FIRST))

    assert "neither `upsert` nor `delete`" in project.run("import", "a.jsonl.gz", code=1).stderr
