"""Citations, versions, stop words, scripts other than Latin, compounds and codes."""

import pytest


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.snippet_matches]


def cite(project, title, files, symbols=""):
    header = f"title: {title}\nfiles: [{files}]\nsymbols: [{symbols}]"
    project.write(f".pillbox/n/{title}.md", f"---\n{header}\n---\nRound half to even.")


@pytest.mark.parametrize(
    "query",
    [
        *("invoice.py", "src/billing/invoice.py", "./src/billing/invoice.py", "src\\billing\\invoice.py"),
        *("/srv/shop/src/billing/invoice.py:42", '"invoice.py"', "what about `invoice.py`?", "invoices", "billing"),
        *("Ledger.add_tax", "add_tax", "addTax", "invoice.py::add_tax", "Makefile", ".env", "up.sql"),
        *('"Makefile"', '".env"', '"invoice.py:42"'),
    ],
)
def test_a_pill_is_found_by_the_files_and_symbols_that_it_cites(project, query):
    cite(project, "Sought", "src/billing/invoice.py, Makefile, .env, up.sql", "src/billing/invoice.py#Ledger.add_tax")
    cite(project, "Other", "src/users/login.py, down.sql")
    assert project.titles(query) == ["Sought"]


@pytest.mark.parametrize("query", ["release plan.md", '"release plan.md"', '"docs/release plan.md"'])
def test_a_cited_file_may_have_a_space_in_its_name(project, query):
    cite(project, "Sought", "docs/release plan.md")
    assert project.titles(query) == ["Sought"]


def test_the_pill_that_cites_the_very_path_comes_first(project):
    cite(project, "Billing", "src/billing/invoice.py")
    cite(project, "Export", "src/export/invoice.py")
    project.store("Invoice numbers", "An invoice has a number, and no invoice shares it.")
    assert project.titles("src/billing/invoice.py")[0] == "Billing"
    assert project.titles("export/invoice.py")[0] == "Export"
    assert project.titles("invoice.py")[2] == "Invoice numbers"
    assert project.titles("refund.py") == []


@pytest.mark.parametrize(
    "stored", ["v1.27.3", "V1.27.3", "1.27.3", "go1.27.3", "k8s@v1.27.3", "1.27.3rc1", "v1.27.3-2"]
)
def test_a_version_is_found_however_it_is_written(project, stored):
    project.store("Sought", f"We run {stored} now.")
    project.store("Other", "We ran 1.26.3 on 27 nodes, then v1.25.3.")
    for query in ("1.27.3", '"1.27.3"', "1.27", '"v1.27.3"'):
        (hit,) = project.bottle.search(query).hits
        assert (hit.pill.title, bool(hit.snippet_matches)) == ("Sought", True), query
    assert project.titles("v1.27.3") == ["Sought"]


def test_a_version_comes_before_its_sibling_releases(project, bottle):
    project.store("Same", "Pinned at v1.27.3 for a reason that takes many more words to give, on 3 nodes")
    project.store("Sibling", "1.27.1")
    assert project.titles("1.27.3") == ["Same", "Sibling"]
    assert marked(bottle.search("1.27.3").hits[0]) == ["1.27.3"]


@pytest.mark.parametrize(
    ("query", "sought", "other"),
    [
        ("down migration", "The down migration", "The up migration"),
        ("how do I write down migrations", "The down migration", "The up migration"),
        ("before hook", "The before hook", "The after hook"),
        ("any type", "Avoid the any type in handlers", "The unknown type"),
        ("sign out", "Sign out", "Sign in"),
        ("pago sin tarjeta", "El pago sin tarjeta de los clientes", "El pago con tarjeta de los clientes"),
        ("ohne Cache", "Der Start ohne Cache ist nicht schnell", "Der Start mit Cache ist nicht schnell"),
    ],
)
def test_a_stop_word_breaks_a_tie(project, query, sought, other):
    for number, title in enumerate([other, sought, other]):
        project.write(f".pillbox/n/{number}.md", f"---\ntitle: {title}\ncreated: 2024-01-0{number + 1}\n---\n")
    assert project.titles(query)[0] == sought


def test_a_stop_word_is_marked_beside_its_neighbour_and_finds_nothing_alone(project, bottle):
    project.store("Sought", "Slow down, and test the down migration.")
    project.store("Other", "Test the up migration.")
    project.store("Outage", "The site is down.")
    hits = bottle.search("down migration").hits
    assert [hit.pill.title for hit in hits] == ["Sought", "Other"]
    assert marked(hits[0]) == ["down", "migration"]


@pytest.mark.parametrize(
    ("query", "sought", "other"),
    [
        ("データベース", "本番のデータベースを移行する", "リリースの前にテストとデータを見る"),
        ("キャッシュを削除する", "キャッシュは毎晩消える", "クラッシュを調査する"),
        ("サーバー", "サーバを再起動", "ユーザーのメンバー"),
        ("数据库", "迁移数据库之前", "仓库的参数"),
        ("데이터베이스", "데이터베이스를 옮긴다", "테스트 케이스와 인터페이스"),
        ("서버에서", "서버를 다시 시작", "문서에서 버그"),
        ("ฐานข้อมูล", "ย้ายฐานข้อมูลก่อน", "การทำงานของระบบ"),
    ],
)
def test_sharing_a_few_characters_is_no_match(project, query, sought, other):
    project.store("Other", other)
    assert project.titles(query) == []
    project.store("Sought", sought)
    (hit,) = project.bottle.search(query).hits
    assert hit.pill.title == "Sought"
    assert min(map(len, marked(hit))) > 1


@pytest.mark.parametrize(
    ("one", "another"),
    [
        *[("خادم", form) for form in ("الخادم", "والخادم", "للخادم", "بخادم", "خـادم", "خَادِم")],
        *[("שרת", form) for form in ("בשרת", "השרת", "וכשהשרת", "בשרתים", "שָׁרָת")],
        *[("بالخادم", "للخادم"), ("ملف", "الملفات"), ("إعداد", "الاعداد"), ("قاعدة", "قاعده"), ("مستوى", "مستوي")],
        *[("کلید", "كليد"), ("فایل", "فایل\u200cها"), ("۸۰۸۰", "8080"), ("٨٠٨٠", "۸۰۸۰"), ("קובץ", "הקובץ")],
        *[("फ़ाइल", "फाइल"), ("ёлка", "елка")],
    ],
)
def test_prefixes_and_keyboards_make_no_difference(project, one, another):
    project.store("One", one)
    project.store("Another", another)
    project.store("Other", "مرحبا بالعالم שלום עולם")
    for query in (one, another):
        results = project.bottle.search(query)
        assert {hit.pill.title: marked(hit) != [] for hit in results.hits} == {"One": True, "Another": True}, query
        assert not results.widened


def test_a_hebrew_hyphen_separates_words(project):
    project.store("Sought", "מסד־נתונים")
    assert project.titles("נתונים") == ["Sought"]


@pytest.mark.parametrize(
    ("query", "stored"),
    [
        *[("2345", "TS2345"), ("308", "E0308"), ("256", "sha256"), ("18", "v18"), ("2345 unheard", "TS2345")],
        *[("Verbindung", "Datenbankverbindung"), ("Bank", "Datenbankverbindung"), ("pools", "connectionpools")],
        *[("Datenbankverbindung", "Verbindung Datenbank"), ("TS2345", "TS 2345")],
        *[("942", "00942"), ("80070005", "0x80070005")],
    ],
)
def test_a_word_that_matches_nothing_is_sought_in_compounds_and_codes(project, query, stored):
    project.store("Sought", stored)
    project.store("Other", "TS12345 at a2345f9c")
    results = project.bottle.search(query)
    (hit,) = results.hits
    assert marked(hit) == stored.split()
    assert results.widened


def test_a_word_is_not_sought_inside_others_when_it_matches_or_by_chance(project):
    project.store("Plain", "Verbindung")
    project.store("Compound", "Datenbankverbindung needs support")
    assert project.titles("Verbindung") == ["Plain"]
    assert project.titles("port") == []


@pytest.mark.parametrize("query", ["down_migration", "downMigration"])
def test_an_identifier_is_not_widened_to_its_own_words(project, query):
    project.store("Sought", "Test the down migration.")
    project.store("Outage", "The site is down.")
    results = project.bottle.search(query)
    assert [hit.pill.title for hit in results.hits] == ["Sought"]
    assert not results.widened
