import unicodedata

import pytest


@pytest.mark.parametrize(
    ("query", "found"),
    [
        *[(query, True) for query in ("pre-commit", "can't", "src/app.py", "20.11", "@retry", "status: done")],
        *[(query, True) for query in ('"open', "retry OR", "retry\0", "NEAR(retry", "title:retry", "-retry*")],
        *[(query, False) for query in ("*", "\0", '""', "?!", "🎉", "~", "+#")],
    ],
)
def test_a_query_is_text_and_never_syntax(project, query, found):
    project.store("Notes", "pre-commit can't open src/app.py on 20.11; @retry gives status: done")
    assert project.titles(query) == ["Notes"] * found


@pytest.mark.parametrize("language", ["C", "C#", "C++"])
def test_a_language_named_by_punctuation_comes_first(project, language):
    for name in ("C++", "C", "C#"):
        project.store(f"Build the {name} client", "Use the cache when compiling.")
    assert project.titles(language)[0] == f"Build the {language} client"


@pytest.mark.parametrize(
    ("content", "queries"),
    [
        ("retry the payment webhook three times", ["webhook retry", "how do we retry webhooks", "retries", "the"]),
        ("部署前先清理redis缓存目录", ["缓存", "redis", "存"]),
        ("configuración Straße łódź डेटाबेस", ["configuracion", "strasse", "lodz", "डेटाबेस", "ŁÓDŹ"]),
        ("configuración", [unicodedata.normalize("NFD", "configuración")]),
        (unicodedata.normalize("NFD", "configuración 한국어"), ["configuración", "한국어"]),
        ("ｆｕｌｌ ﬁle", ["full", "file"]),
        ("call getUserById on HTTPServer", ["user", "get_user_by_id", "getuserbyid", "server"]),
        ("set max_retry_count", ["maxRetryCount", "retry"]),
        ("Las migraciones se ejecutan en el estado inicial de la base", ["migración", "ejecutar", "el estado"]),
        ("a hexagonal layout", ["hex"]),
        ("authentication by token", ["authn", "authentcation", "tokne"]),
    ],
)
def test_a_pill_is_found_by_other_forms_of_its_words(project, content, queries):
    project.store("Sought", content)
    project.store("Other", "Unrelated words")
    for query in queries:
        (hit,) = project.bottle.search(query).hits
        assert (hit.pill.title, bool(hit.snippet_matches)) == ("Sought", True), query


def test_a_query_about_something_absent_finds_nothing(project):
    project.store("Retry the payment webhook", "Three times, with backoff.")
    assert project.titles("kubernetes ingress") == project.titles("how is the kafka") == []


def test_titles_weigh_more_and_so_do_more_matching_words(project):
    project.store("Webhook", "payment notes")
    project.store("Payment", "webhook notes")
    project.store("Both", "webhook retry")
    assert project.titles("webhook")[0] == "Webhook"
    assert project.titles("webhook retry")[0] == "Both"


def test_quotes_ask_for_a_phrase(project):
    project.store("In order", "the connection pool is small")
    project.store("Apart", "pool the connection")
    assert project.titles('"connection pool"') == project.titles("“connection pool”") == ["In order"]
    assert project.titles('"small connection"') == []


@pytest.mark.parametrize("stored", ["GitHub Actions", "github actions"])
def test_a_phrase_is_found_whatever_its_case(project, stored):
    project.store("Sought", f"CI runs on {stored}.")
    project.store("Apart", "Actions on GitHub, and github actionsfoo")
    for query in ('"github actions"', '"GitHub Actions"', '"on GITHUB actions"'):
        assert project.titles(query) == ["Sought"], query


def test_an_identifier_counts_for_more_with_its_parts_in_order(project):
    project.store("Exact", "We pinned netty 4.1.45 last week")
    project.store("Shuffled", "We pinned netty 45.4.1")
    assert project.titles("netty 4.1.45") == ["Exact", "Shuffled"]


def test_one_misspelt_word_is_widened_though_the_others_match(project, bottle):
    project.store("Deploy the migration")
    project.store("Deploy the website")
    results = bottle.search("deploy migartion")
    assert results.hits[0].pill.title == "Deploy the migration"
    assert results.widened == {"migartion": ("migration",)}


def test_long_forms_fill_the_rest_after_exact_matches(project, bottle):
    project.store("Authentication uses tokens")
    project.store("The authn module")
    results = bottle.search("authn")
    assert [hit.pill.title for hit in results.hits] == ["The authn module", "Authentication uses tokens"]
    assert results.widened == {"authn": ("authentication",)}


def test_a_word_that_is_merely_alike_is_the_last_resort(project, bottle):
    project.store("Postgres settings")
    assert bottle.search("postgresqldb").widened == {"postgresqldb": ("postgres",)}


def test_the_snippet_is_around_the_match(project, bottle):
    project.store("Long", "Straße filler. " * 200 + "The Zebras cross here. " + "More filler. " * 200)
    (hit,) = bottle.search("zebra").hits
    assert len(hit.snippet) < 230
    assert hit.snippet[0] == hit.snippet[-1] == "…"
    assert [hit.snippet[start:end] for start, end in hit.snippet_matches] == ["Zebras"]


def test_filters_narrow_a_search_and_a_listing(project):
    project.store("Folder rule", files=["src/auth"], compound="Decision")
    project.store("File rule", files=["src/auth/login.py"])
    project.store("Neighbour rule", files=["src/authz.py"])
    for query in (None, "rule"):
        assert set(project.titles(query, files=["src/auth/login.py"])) == {"Folder rule", "File rule"}
        assert set(project.titles(query, files=["src/auth"])) == {"Folder rule", "File rule"}
        assert project.titles(query, files=["src/auth/other.py"]) == ["Folder rule"]
        assert project.titles(query, files=[".", "src/auth"]) == project.titles(query, files=["."])
        assert project.titles(query, compound="decision") == ["Folder rule"]
        assert project.titles(query, author="Nobody") == []


def test_pages_join_up_and_a_filter_reaches_past_the_best_matches(project, bottle):
    for number in range(150):
        compound = "rare" if number == 149 else "note"
        project.write(
            f".pillbox/n/{number}.md", f"---\ntitle: N{number}\ncompound: {compound}\n---\ncache {'x ' * number}"
        )
    pages = [bottle.search("cache", limit=40, offset=offset) for offset in (0, 40, 80, 120)]
    assert [page.next_offset for page in pages] == [40, 80, 120, None]
    assert len({hit.pill.id for page in pages for hit in page.hits}) == 150
    assert project.titles("cache", compound="rare") == ["N149"]


def test_a_prefix_is_scored_even_when_the_stem_has_as_many_matches(project):
    for number, word in enumerate(["queries", "queryset", "queryset", "queries"]):
        project.write(f".pillbox/n/{number}.md", f"---\ntitle: Note\n---\n{word}")
    found = [hit.pill.content for hit in project.bottle.search("query").hits]
    assert sorted(found) == ["queries", "queries", "queryset", "queryset"]
