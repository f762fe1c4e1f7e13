"""Decision records in other languages, in AsciiDoc and reStructuredText, and with little in them."""

from datetime import UTC, datetime

import pytest

from tests.importers.samples import adr, held

DAY = datetime(2024, 3, 15, tzinfo=UTC)
LINK = "[ADR-0002](0002-new.md)"


@pytest.mark.parametrize(
    "head",
    [
        f"Fecha: 15 de marzo de 2024\n\n## Estado\n\n**Reemplazado por {LINK}.**",
        f"**Statut :** Remplacé par {LINK} · **Date :** 15 mars 2024",
        f"* Status: Ersetzt durch {LINK}\n* Datum: 15. März 2024",
        "Datum: 15.03.2024\n\n## Status\n\nErsetzt – siehe ADR 2",
        "Datum: 15.03.2024\nStatus: Durch ADR-2 ersetzt",
        f"- 상태: 대체됨 → {LINK}\n- 날짜: 2024년 3월 15일",
        "- 상태: 대체됨 (0002 참조)\n- 날짜: 2024. 3. 15.",
        f"- 상태: {LINK}로 대체됨\n- 날짜: 2024-03-15",
        "状态：已被 ADR-0002 取代\n日期：2024年3月15日",
        f"日付: 2024/03/15\n\n## ステータス\n\n{LINK} により置き換えられました",
        f"Статус: Заменено на {LINK}\nДата: 15 марта 2024 г.",
        f"Status: Aceito\nSubstituido por: {LINK}\nData: 15 de março de 2024",
        f"Estado (Status): Aceptado\nFecha: 2024-03-15\n\n> **Sustituida por {LINK}**",
    ],
)
def test_a_record_in_another_language_keeps_its_status_successor_and_date(read, head):
    batch = read({"adr/0001-old.md": f"# Old\n\n{head}\n", "adr/0002-new.md": adr(2, "New")})

    old, new = batch.items.values()
    assert (old.title, old.created, new.supersedes) == ("Old (superseded)", DAY, ("adr/0001-old.md",))
    assert [note.message.partition(",")[0] for note in batch.notes] == ["is hidden from search"]


@pytest.mark.parametrize("status", [f"Ersetzt {LINK}", f"Remplace {LINK}", f"{LINK}을 대체함", "取代 ADR-0002"])
def test_a_record_that_replaces_another_is_not_taken_for_the_replaced_one(read, status):
    batch = read({"0001-a.md": adr(1, "A", f"Accepted\n\n{status}"), "0002-new.md": adr(2, "B")})

    assert (batch.items["0001-a.md"].title, batch.items["0001-a.md"].supersedes) == ("A", ("0002-new.md",))


@pytest.mark.parametrize(
    ("status", "title", "understood"),
    [
        ("Rechazada", "X (rejected)", True),
        ("不採用", "X (rejected)", True),
        ("승인됨", "X", True),
        ("Aceptado / Accepted", "X", True),
        ("Ersetzt", "X (superseded)", True),
        ("Teilweise ersetzt durch ADR 9", "X (partly superseded)", True),
        ("Proposé par Ana", "X (proposed)", True),
        ("**Provisional** *2024-03-15*", "X (provisional)", True),
        ("No aceptado", "X (No aceptado)", False),
        ("Hylätty", "X (Hylätty)", False),
    ],
)
def test_a_status_is_shown_in_english_or_is_reported_as_not_understood(read, status, title, understood):
    batch = read({"0001-x.md": adr(1, "X", status)})

    assert batch.items["0001-x.md"].title == title
    assert any("does not understand" in note.message for note in batch.notes) != understood


@pytest.mark.parametrize(
    "head",
    [
        "## Stav\n\nZamítnuto",
        "## Trạng thái\n\nBị từ chối",
        "## الحالة\n\nمرفوض",
        "Status: Ditolak",
        "Κατάσταση: Απορρίφθηκε",
        "## Status\n\n```\nRejected\n```",
    ],
)
def test_a_rejected_record_does_not_look_in_force(read, head):
    batch = read({"adr/0001-x.md": f"# X\n\n{head}\n"})

    assert (batch.items["adr/0001-x.md"].title, batch.notes) == ("X (rejected)", [])


@pytest.mark.parametrize(
    ("text", "neighbour", "reported"),
    [
        ("## Hali\n\nImekataliwa", "", True),
        ("## Hali\n\nImekataliwa\n\n## Context\n\nSlow.", adr(2, "B"), True),
        ("## Context\n\nSlow.", "# B\n\n## Context\n\nFast.", False),
    ],
)
def test_a_status_that_cannot_be_found_is_reported_unless_the_template_has_none(read, text, neighbour, reported):
    batch = read({"adr/0001-x.md": f"# X\n\n{text}\n", "adr/0002-b.md": neighbour})

    assert [note.source for note in batch.notes] == (["adr/0001-x.md"] if reported else [])


def test_words_that_only_look_like_a_date_or_a_status_are_not_one(read):
    batch = read({"adr/0001-x.md": "# X\n\nSuperado el límite, falla.\n\n## Data\n\nRows expire.\n"})

    assert (batch.items["adr/0001-x.md"].title, batch.notes) == ("X", [])


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("adoc", "= 1. Use Redis\n\nDate: 2024-03-15\n\n== Status\n\n*Rejected*\n\n== Context\n\nSlow."),
        ("adoc", ":toc:\n:status: rejected\n= Use Redis\nAna Gil <ana@example.com>\nv1.0, 2024-03-15\n\nSlow."),
        ("adoc", '= Use Redis\n\n[cols="1h,3"]\n|===\n|Status\n|Rejected\n\n|Date\n|2024-03-15\n|===\n'),
        ("adoc", ":db: Redis\n= Use {db}\n:revdate: 2024-03-15\n\nStatus: [.line-through]#Accepted# Rejected"),
        ("adoc", "Use Redis\n=========\n\nStatus:: Rejected\nDate::\n2024-03-15\n"),
        ("asciidoc", "---\ntitle: Use Redis\nstatus: Rejected\ndate: 2024-03-15\n---\n// A hint\n== Context\nSlow."),
        ("rst", ".. _one:\n\n0001 Use Redis\n##############\n\nStatus\n******\n\n**Rejected** *2024-03-15*\n"),
        ("rst", "=========\nUse Redis\n=========\n\n:Status: Rejected\n:Date: 2024-03-15\n"),
        (
            "rst",
            "Use Redis\n---------\n\n.. list-table::\n\n   * - Status\n     - Rejected\n   * - Date\n     - 2024-03-15",
        ),
        ("rst", "Use Redis\n=========\n\n+--+--+\n| Status | Rejected |\n+--+--+\n| Date | 2024-03-15 |\n+--+--+\n"),
        ("rst", "Use Redis\n=========\n\n======  =====\nStatus  Rejected\nDate    2024-03-15\n======  =====\n"),
    ],
)
def test_asciidoc_and_restructured_text_records_are_read(read, suffix, text):
    [item] = read({f"adr/0001-x.{suffix}": text}).items.values()

    assert (item.title, item.created, item.compound) == ("Use Redis (rejected)", DAY, "decision")


def test_such_records_supersede_each_other(project):
    project.write("adr/0001-a.adoc", "= A\n\n== Status\n\nSuperseded by xref:0002-b.adoc[B]\n")
    project.write("adr/0002-b.adoc", "= B\n\n== Status\n\nAccepted\n\n== Context\n\nSee <<0001-a.adoc#,the first>>.\n")
    project.write("adr/0003-c.rst", "C\n===\n\nStatus\n------\n\nSuperseded by :doc:`0004-d`\n")
    project.write("adr/0004-d.rst", "D\n===\n\nSee `the third`_.\n\n.. _the third: 0003-c.rst\n")

    project.run("import", "adr")

    pills = held(project.bottle)
    for old, new in (("A (superseded)", "B"), ("C (superseded)", "D")):
        assert pills[new].supersedes == (pills[old].id,)
    project.run("check", "--strict")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "adr/0001-a.adoc",
            "= A\n:toc:\n\n// Ask Ana\n[quote, Ana]\n<!-- keep this -->\n\n[cache]: it is off\n\n```\nls\n```",
        ),
        (
            "adr/0001-a.rst",
            "A\n===\n\n.. a comment\n\nSee `the guide <our guide to all of it here>`_.\n\n.. toctree::\n\n   b",
        ),
        ("notes/a.rst", "A\n===\n\n<script>alert(1)</script>\n\n.. include:: secret.txt"),
    ],
)
def test_asciidoc_and_restructured_text_reach_the_agent_as_written(project, name, text):
    project.write(name, text)

    report = project.json("import", name)

    [item] = report["items"]
    shown = project.run("pill", "show", item["id"]).stdout
    assert item["title"] == "A" and text in held(project.bottle)["A"].content
    assert all(line in shown for line in text.split("\n"))
    project.run("check", "--strict")


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("adoc", "= A\n\n// Status: Rejected\n\n////\nStatus: Rejected\n////\n\n----\n== Status\nRejected\n----\n"),
        (
            "rst",
            "A\n===\n\n..\n   Status: Rejected\n\nRun::\n\n   Status: Rejected\n\n.. code::\n\n   Status: Rejected\n",
        ),
    ],
)
def test_a_status_in_their_comments_or_code_is_not_the_records(read, suffix, text):
    assert [item.title for item in read({f"adr/0001-x.{suffix}": text}).items.values()] == ["A"]


@pytest.mark.parametrize("name", ["docs/adr/20240101-logs.md", "log/20240101-logs.md"])
def test_a_log4brains_record_needs_no_status(read, name):
    item = read({name: "# Logs\n\n- Date: 2024-03-15\n\n## Context and Problem Statement\n\nNoise."}).items[name]

    assert (item.title, item.compound, item.created) == ("Logs", "decision", DAY)


@pytest.mark.parametrize("text", ["", " \n", "<!-- to do -->", "---\nstatus: accepted\n---\n", "# X\n\n## Status\n"])
def test_an_empty_record_is_skipped(read, text):
    batch = read({"adr/0001-x.md": text})

    assert not batch.items and [each.message for each in batch.skipped] == ["empty"]


def test_a_successor_is_found_whatever_words_its_name_has(read):
    batch = read({"0001-a.md": adr(1, "A", "Superseded by [related](related.md)"), "related.md": adr(2, "B")})

    assert batch.items["related.md"].supersedes == ("0001-a.md",)


def test_a_number_does_not_name_a_record_of_another_collection(read):
    batch = read({"api/adr/0001-a.md": adr(1, "A", "Superseded by 2"), "web/adr/0002-b.md": adr(2, "B")})

    assert not batch.items["web/adr/0002-b.md"].supersedes


def test_a_heading_at_the_end_of_a_record_is_not_its_title(read):
    assert read({"adr/0001-use-redis.md": "We chose it.\n\n# Links\n"}).items.popitem()[1].title == "Use redis"
