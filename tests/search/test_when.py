"""The phrases of `when` are searched like the title."""

import pytest

WHEN = ["replies get mixed up", "customer sees stale banner"]


def titles(project, query):
    return [hit.pill.title for hit in project.bottle.search(query).hits]


@pytest.mark.parametrize("query", ["mixing reply", "banenr", '"stale banner"'])
def test_a_pill_is_found_by_its_when(project, query):
    project.store("Workers share one socket", "It is opened before the fork.", when=WHEN)
    assert titles(project, query) == ["Workers share one socket"]


def test_a_quoted_phrase_does_not_run_from_one_phrase_into_the_next(project):
    project.store("Workers share one socket", "It is opened before the fork.", when=WHEN)
    assert titles(project, '"up customer"') == []


def test_when_counts_for_more_than_the_content(project):
    project.store("Said", "It is opened early.", when=["stale banner"])
    project.store("Mentioned", "It is opened early, under a stale banner.")
    assert titles(project, "banner") == ["Said", "Mentioned"]


def test_the_model_reads_when(project, downloaded):
    project.store("Set the flag", "It is off by default.", when=["dashboard latency is high"])
    project.store("Clear the flag", "It is on by default.")
    project.run("model", "download", downloaded)
    assert titles(project, "slow charts") == ["Set the flag"]
