from datetime import UTC, datetime

import pytest

from pillbox.importers.batch import Remark
from tests.importers.samples import adr, held

DAY = datetime(2024, 3, 15, tzinfo=UTC)


def only(batch):
    [item] = batch.items.values()
    return item


def test_a_folder_of_records_becomes_decisions_under_one_closed_prescription(project):
    project.write("docs/adr/0001-use-mysql.md", adr(1, "Use MySQL", "Superceded by [2. Use C#](db/0002-use-c#.md)"))
    project.write("docs/adr/db/0002-use-c#.md", adr(2, "Use C#", text="Stored procedures are slow."))
    project.write("docs/adr/0003-email-template.md", adr(3, "Email template", "Rejected"))
    project.write("docs/adr/0000-template.md", adr(0, "Title"))
    project.write("docs/adr/README.md", "# Decisions\n\n- [1](0001-use-mysql.md)\n")
    project.write("docs/adr/flow.png", b"\x89PNG\0")

    said = project.run("import", "docs/adr").stdout

    assert said.splitlines() == [
        "Skipped docs/adr/flow.png: not a format that Pillbox imports",
        "Skipped docs/adr/0000-template.md: a template, not a decision",
        "Skipped docs/adr/README.md: an index, not a decision",
        "Note: docs/adr/0001-use-mysql.md is hidden from search, since it says `Superceded by 2. Use C#`.",
        "Added 3 pills; 0 updated, 0 unchanged, 3 skipped.",
    ]
    pill = held(project.bottle)["Use C#"]
    assert (pill.compound, pill.created, pill.source) == ("decision", DAY, "docs/adr/db/0002-use-c#.md")
    assert pill.content == "## Status\n\nAccepted\n\n## Context\n\nStored procedures are slow."
    assert project.titles("mysql") == ["Use C#"]
    assert "Email template (rejected)" in project.run("search", "email").stdout
    assert [(it.title, it.state) for it in project.bottle.prescriptions()] == [("Import docs/adr", "closed")]
    project.run("check", "--strict")


@pytest.mark.parametrize(
    "head",
    [
        "---\nstatus: rejected\ndate: 2024-03-15\ndeciders: [Ana]\n---\n# Use Redis",
        "---\ntitle: 'ADR-0007: Use Redis'\nStatus: Rejected\ndate: 15 March 2024\nauthors:\n  - Ana\n---",
        "# ADR 7: Use Redis\n\n* Status: rejected\n* Deciders: Ana\n* Date: 2024-03-15 <!-- optional -->",
        "# 0007 - Use Redis\n\n**Status:** ❌ Rejected | **Date:** Mar 15th, 2024 | **Author:** Ana",
        "# 7 Use Redis\n\n> **Status**: ~~Accepted~~ Rejected (2024-03-15)\n> **Author**: Ana",
        "# Use Redis\n\n| | |\n|-|-|\n| Date | 15/03/2024 |\n| **Status** | Rejected |\n| Authors | [Ana](@ana) |",
        "# Use Redis\n\n| Status | Date | Author(s) |\n|:--|:--|:--|\n| Rejected | 2024-03-15 | Ana |",
        "# Use Redis\n\nStatus | Date | Author\n--|--|--\nRejected | 2024-03-15 | Ana",
        "# Use Redis\n\n## Metadata\n\n| Date | 2024.03.15 |\n|---|---|\n| Status | Rejected |\n| Owner | Ana |",
        "7. Use Redis\n====\n\nDATE: 2024-03-15\nAuthor: Ana\n\nStatus\n------\n\nREJECTED",
        "# Use Redis\n\n##Status: Rejected\n\n## Date\n\n2024-03-15\n\n## Authors\n\n- Ana",
        "# Use Redis\n\nAuthor: Ana\n\n**Date**\n2024-03-15\n\n## Status\n\n- [ ] Accepted\n- [x] Rejected",
        "# Use Redis\n\nAuthor: Ana\n\n## Status\n\nAccepted on 2024-03-15\n\nRejected on 2024-05-01",
        "# Shop - SHOP-ADR-0007 - Use Redis\n\nStatus - Rejected\nDate - 2024-03-15\nAuthor - Ana",
        '+++\ntitle = "Use Redis"\nstatus = "rejected"\ndate = 2024-03-15\nauthors = ["Ana"]\n+++',
        "## ADR-7: Use Redis\n\n* Status: `rejected`\n* Date: 2024-03-15\n* Author: Ana",
        "# Use Redis\n\n![Status](https://example.com/badge/Status-Rejected-red)\nDate: 2024-03-15\nAuthor: Ana",
        "# Use Redis\n\nAuthor: Ana\n\n## Changelog\n\n* 2024-03-15: First draft\n\n## Status\n\nRejected",
        "# Use Redis\nAuthor: Ana\n## Status\n|Date|Status|\n|-|-|\n|2024-03-15|Accepted|\n|later|Rejected|",
        "# Use Redis\nAuthor: Ana\n<tr><th>Status</th><td>Rejected</td></tr>\n<td>Date</td>\n<td>2024-03-15</td>",
        '# Use Redis\n\n!!! failure "Rejected"\n\n    Date: 2024-03-15\n    Author: Ana',
        "# Use Redis\n\n> [!WARNING]\n> This decision was rejected.\n\nDate: 2024-03-15\nAuthor: Ana",
        "# Use Redis\n\n## Overview\n\nStatus: Rejected\nDate: 2024-03-15\nAuthor: Ana",
        "# Shop - Architecture Decision Record template\n\nStatus: Rejected\nDate: 2024-03-15\nAuthor: Ana",
    ],
)
def test_the_status_date_and_author_are_found_wherever_a_template_puts_them(read, head):
    item = only(read({"adr/SHOP-ADR-0007-use-redis.md": f"{head}\n\n## Context\n\nStatus: 200 is slow.\n"}))

    assert (item.title.lower(), item.created, item.author) == ("use redis (rejected)", DAY, "Ana")
    assert "rejected" in item.content.lower()


@pytest.mark.parametrize(
    ("status", "title"),
    [
        ("Accepted", "X"),
        ("✅ Approved by the board", "X"),
        ("Proposed\n\nAccepted", "X"),
        ("Accepted. Amends [1](0001-a.md)", "X"),
        ("Proposed", "X (proposed)"),
        ("This ADR has been accepted.", "X"),
        ("Aprobado", "X"),
        ("Accepted\n\nRejected options are listed below.", "X"),
        ("- 2020-01-01: Proposed\n- 2020-02-01: Accepted", "X"),
        ("![Status](https://example.com/badge/Status-Accepted-green)", "X"),
        ("2020-01-01 proposed\n\n2020-02-01 rejected", "X (rejected)"),
        ("Accepted 2020-01-01. Reverted 2021-01-01.", "X (reverted)"),
        ("This proposal was rejected by the team.", "X (rejected)"),
        ("TBD", "X (tbd)"),
        ("Not accepted", "X (not accepted)"),
        ("On hold, until spring", "X (on hold)"),
        ("Accepted, later deprecated", "X (deprecated)"),
        ("Accepted\n\nSuperseded by ADR-9", "X (superseded)"),
        ("Partially superseded by ADR-9", "X (partly superseded)"),
        ("Accepted | Rejected", "X (Accepted | Rejected)"),
        ("Accepted 2023-01-01\n\nCancelled 2024-01-01", "X (cancelled)"),
        ("Accepted 2023-01-01 Cancelled 2024-01-01", "X (cancelled)"),
        ("- 2024-01-01: Shelved\n- 2023-01-01: Accepted", "X (shelved)"),
        ("Accepted 2023-01-01\n\nAmended 2024-01-01", "X"),
        ("Rejected 2023-01-01\n\nAccepted 2024-01-01 after review", "X"),
        ("Rejected 2023-01-01\n\nAccepted 2024-01-01, amended 2024-06-01", "X"),
        ("Rejected 2023-01-01\n\n2024-01-01 Implemented", "X"),
        ("- 2023-01-01 Rejected\n- 2024-01-01 Accepted", "X"),
        ("Accepted. May be superseded by ADR-0004 later.", "X"),
        ("Accepted, will be replaced by ADR-0004", "X"),
        ("Accepted until superseded by ADR-4", "X"),
        ("Accepted. Not yet superseded by ADR-4.", "X"),
        ("Accepted. Could later be partly superseded by ADR-4.", "X"),
        ("Aceptado. Podría ser reemplazado por ADR-4.", "X"),
        ("Akzeptiert, kann durch ADR-4 ersetzt werden", "X"),
        ("Accepted in May, superseded by ADR-4", "X (superseded)"),
        ("Accepted. Rejected: MongoDB, Cassandra.", "X"),
        ("Accepted\n\nRejected: MongoDB, Cassandra.", "X"),
        ("Accepted\n\n**Rejected:**\n\n- MongoDB", "X"),
        ("Accepted\n\nRejected by the board: MongoDB", "X"),
        ("Accepted, replacing the old queue (deprecated)", "X"),
        ("Accepted by the supervisor, in part for cost reasons", "X"),
        ("Accepted. It may one day be\nsuperseded by ADR-4.", "X"),
        ("Accepted\n\nSuperseded by: none", "X"),
        ("Accepted. It is old now. Superseded by\n[4](0004-y.md)", "X (superseded)"),
        ("Proposed\n\nRejected by the board", "X (rejected)"),
        ("Proposed → Accepted → Deprecated", "X (deprecated)"),
        ("Deprecated\n\nAccepted", "X"),
        ("Accepted\n\nDeprecated in favour of ADR-4", "X (deprecated)"),
        ("Accepted\n\nReplaced ADR-1", "X"),
        ("Accepted\n\nDeprecated [1](0001-a.md)", "X"),
        ("Accepted\n\nProposed by Ana", "X"),
        ("Accepted\n\nSuperseded by nothing", "X"),
        ("Proposed\n\nSuperseded for the API by ADR-4", "X (Superseded for the API by ADR-4)"),
        ("Accepted, superseded by ADR-4 if it works", "X (superseded by ADR-4 if it works)"),
        ("Partly accepted", "X (Partly accepted)"),
        ("Parked until May, when Ana is back", "X (Parked until May)"),
    ],
)
def test_any_status_but_an_accepted_one_is_in_the_title(read, status, title):
    assert only(read({"0002-x.md": adr(2, "X", status)})).title == title


def test_a_status_that_is_only_quoted_or_commented_out_is_not_the_records(read):
    text = (
        "# Track status\n\n<!--\nStatus: rejected\n-->\n\n## Context\n\n```\n## Status\nRejected\n```\n\n## Decision\n"
    )

    assert only(read({"0001-track.md": text})).title == "Track status"


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [
        ("Superseded by ADR-0002", "Accepted", True),
        ("Superseded by [the new one](./0002-new%20one.md#context)", "Accepted", True),
        ("Superseded on 2024-01-03 by 2", "Accepted", True),
        ("Accepted", "Accepted\n\nSupersedes [1. Old](0001-old.md)", True),
        ("Accepted", "Accepted, replaces 0001-old.md", True),
        ("Accepted", "Proposed\n\nSupersedes ADR 1", False),
        ("Accepted", "Rejected\n\nSupersedes ADR 1", False),
        ("Superseded in part by ADR 2", "Accepted\n\nSupersedes ADR 1", False),
        ("Superseded by ADR-0002 as part of the platform move", "Accepted", True),
        ("Superseded by ADR-0002, which is part of the move to partial indexes", "Accepted", True),
        ("Accepted", "Accepted\n\nSupersedes ADR 1 as part of the move", True),
        ("Accepted", "Accepted\n\nSupersedes the caching part of ADR 1", False),
        ("Superseded by ADR 2, since that part of the system was replaced", "Accepted", True),
        ("Accepted, the auth part of the design is superseded by ADR-2", "Accepted", False),
        ("Superseded by ADR 2 (the caching part)", "Accepted", False),
        ("Accepted. To be superseded by ADR 2", "Accepted", False),
        ("Accepted\n\nThe diagram was replaced with a table; the wording follows ADR-0002.", "Accepted", False),
        ("Accepted\n\nThe diagram is gone. Replaced by [a table](0002-new%20one.md).", "Accepted", False),
        ("Accepted\n\nReplaced by a table: the diagram. The wording follows ADR-0002.", "Accepted", False),
        ("Superseded by a managed queue. The wording follows ADR-0002.", "Accepted", False),
        ("Superseded. See ADR-0002.", "Accepted", True),
        ("Accepted", "Accepted, replaces 1 cron job", False),
        ("Accepted", "Accepted. Replaces Angular 1.", False),
        ("Accepted", "Accepted. Supersedes ADR-1's cache.", False),
        ("Accepted", "Accepted\n\nSupersedes ADR-7, ADR-8 and ADR-1", True),
        ("Superseded by ADR-2\n\nAccepted", "Accepted", False),
        ("Superseded by [Part 2](0002-new%20one.md)", "Accepted", True),
        ("Superseded by [ADR-2](https://example.com/other/2)", "Accepted", False),
        ("Superseded (see [2](0002-new%20one.md))", "Accepted", True),
        ("Superseded in favour of ADR-2", "Accepted", True),
        ("Superseded by ADR-2. Kept for reference only.", "Accepted", True),
        ("Accepted\n\nSuperseded ADR-2", "Accepted", False),
        ("Replaced ADR-2", "Accepted", False),
        ("Superseded, as the wording of ADR-2 was", "Accepted", False),
        ("Superseded for the API by ADR-2", "Accepted\n\nSupersedes ADR-1", False),
        ("Superseded by ADR-2 for mobile clients", "Accepted", False),
        ("Accepted", "Accepted. Supersedes ADR-1 for the API only", False),
        ("Accepted", "Accepted\n\nSupersedes ADR-1 section 3", False),
        ("Accepted", "Accepted\n\nSupersedes ADR-1 (storage only)", False),
        ("Amended by [2](0002-new%20one.md)", "Accepted", False),
    ],
)
def test_a_record_supersedes_another_only_wholly_and_once_accepted(read, old, new, replaces):
    batch = read({"0001-old.md": adr(1, "Old", old), "0002-new one.md": adr(2, "New", new)})

    assert batch.items["0002-new one.md"].supersedes == (("0001-old.md",) if replaces else ())


def test_each_hidden_record_is_named_with_the_words_that_hid_it(read):
    batch = read({"0001-a.md": adr(1, "A"), "0002-b.md": adr(2, "B", "Accepted\n\nSupersedes [A](0001-a.md)")})

    assert batch.notes == [Remark("0001-a.md", "is hidden from search, since 0002-b.md says `Supersedes A`.")]


@pytest.mark.parametrize(
    "line", ["Replaced ADR-2", "Supersedes ADR-2 for the API", "Deprecated everywhere but in billing"]
)
def test_a_line_that_may_end_a_record_but_fits_no_rule_is_named(read, line):
    batch = read({"0001-a.md": adr(1, "A", f"Accepted\n\n{line}"), "0002-b.md": adr(2, "B")})

    assert [(item.title, item.supersedes) for item in batch.items.values()] == [("A", ()), ("B", ())]
    assert [note.message.partition(", which")[0] for note in batch.notes] == [f"says `{line}`"]


def test_importing_again_brings_back_a_record_that_is_no_longer_superseded(project):
    project.write("adr/0001-a.md", adr(1, "A"))
    project.write("adr/0002-b.md", adr(2, "B", "Superseded by ADR-1"))
    before = [item["id"] for item in project.json("import", "adr")["items"]]
    project.write("adr/0002-b.md", adr(2, "B"))

    assert [item["id"] for item in project.json("import", "adr")["items"]] == before
    assert sorted(project.titles()) == ["A", "B"]


def test_a_record_imported_without_the_one_that_hides_it_is_named(project):
    project.write("adr/0001-a.md", adr(1, "A"))
    project.write("adr/0002-b.md", adr(2, "B", "Superseded by ADR-1"))
    project.run("import", "adr")

    said = project.run("import", project.write("adr/0002-b.md", adr(2, "B"))).stdout

    assert "adr/0002-b.md is hidden by adr/0001-a.md. If that is wrong, import both together." in said


def test_a_number_that_two_records_share_names_neither(read):
    batch = read({"0001-a.md": adr(1, "A", "Superseded by 2"), "0002-b.md": adr(2, "B"), "0002-c.md": adr(2, "C")})

    assert [item.supersedes for item in batch.items.values()] == [(), (), ()]
    assert [note.source for note in batch.notes] == ["0001-a.md"]


def test_a_record_imported_alone_supersedes_one_imported_before(project):
    project.write("adr/0001-old.md", adr(1, "Old"))
    project.run("import", "adr")
    project.write("adr/0002-new.md", adr(2, "New", "Accepted\n\nSupersedes ADR-1"))

    project.run("import", "adr/0002-new.md")

    assert project.titles() == ["New"]
    assert project.json("import", "adr")["unchanged"] == 2


def test_options_that_a_record_rejects_are_not_its_status(read):
    text = "# Use Redis\n\n**Decision:** Redis\n\n**Rejected:** Kafka\n\n**Rejected**\n\n- NATS\n"

    assert only(read({"adr/0001-redis.md": text})).title == "Use Redis"


def test_a_status_that_only_the_index_or_the_folder_gives_is_kept(read):
    rows = "| [1](0001-a.md) | Rejected | 2024-03-15 |\n| [2](./0002-b.md) | Proposed | - |\n"
    batch = read(
        {
            "adr/README.md": f"# Log\n\n| ADR | Status | Date |\n|-|-|-|\n{rows}",
            "adr/0001-a.md": "# A\n\nText.",
            "adr/0002-b.md": adr(2, "B"),
            "adr/withdrawn/0003-c.md": "# C\n\nText.",
        }
    )

    assert [item.title for item in batch.items.values()] == ["A (rejected)", "B", "C (withdrawn)"]
    assert batch.items["adr/0001-a.md"].created == DAY


def test_a_folder_with_no_number_may_be_a_record_but_not_one_that_holds_records(read):
    batch = read(
        {
            "adr/team/README.md": "# Our records\n\n## Status\n\nEach is proposed, then accepted.",
            "adr/team/NNNN-title.md": adr(0, "Title"),
            "adr/team/use-kafka/index.md": "## Status\n\nRejected\n\n## Context\n\nQueues.",
            "adr/team/use-nats/README.md": "# Use NATS\n\nStatus: accepted",
        }
    )

    assert [item.title for item in batch.items.values()] == ["Use kafka (rejected)", "Use NATS"]
    assert len(batch.skipped) == 2


def test_an_ambiguous_date_is_named_and_stays_in_the_text(read):
    batch = read({"0001-x.md": adr(1, "X", date="03/04/2024")})

    assert only(batch).created is None
    assert "Date: 03/04/2024" in only(batch).content
    assert "`03/04/2024` is ambiguous" in batch.notes[0].message


def test_a_record_may_be_a_folders_readme_or_be_dated_by_its_name(read):
    batch = read({"adr/0004-queues/README.md": adr(4, "Queues"), "adr/20240315-logs.md": "# Logs\n\n- Status: draft"})

    assert [(item.title, item.created) for item in batch.items.values()] == [("Queues", DAY), ("Logs (draft)", DAY)]
