"""A large index packs its common terms, and scores few of their holders. Here a small one is made to do the same."""

import random
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pillbox import Pill
from pillbox.format import documents, names
from pillbox.format.paths import home_store
from pillbox.index import deadline, packing
from pillbox.index.connection import Connection
from pillbox.index.schema import CLASSES
from pillbox.index.tally import Tally, serials_in
from pillbox.search import parsing
from pillbox.search.matching import Matching
from pillbox.search.pruning import Estimate, Lengths, ScoredPart, Sum
from pillbox.search.scoring import Scorer
from pillbox.store import searching
from pillbox.store.bottle import Bottle
from tests.recall.session import settle

# The first are the commonest. Some share a stem, and some are the start of others.
WORDS = """
test the cache tests retry testing of retries cached error app apply up application 缓存 migración migraciones las de
cache_key testify db 1.27.3 src/app.py token 目录 authentication timeout pre-commit lock 缓存目录
locking webhook c++ zebra
""".split()  # noqa: SIM905
# Too rare to be packed. The first two lie among packed words that start alike.
RARE = "testable cacheable 日志"
QUERY_WORDS = [
    *WORDS,
    *RARE.split(),
    "tes",
    "cach",
    "authn",
    "tokne",
    "eror",
    "absent",
    '"retry the"',
    '"test cache"',
    "1.27",
]
QUERY_WORDS += ["存", "目录缓存", "缓存的目录", "录缓存"]
PILLS = 400

queries = st.lists(st.sampled_from(QUERY_WORDS), min_size=1, max_size=6).map(" ".join)
tallies = st.dictionaries(st.integers(0, 200), st.integers(1, 1000))
examples = settings(
    database=None, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(packing, "_LARGE", 100)
    monkeypatch.setattr(packing, "_COMMON", 30)


def write_pills(project, numbers, seed=0):
    """Of very different lengths. Many are equal, and some are superseded or discarded."""
    paths = []
    for number in numbers:
        chance = random.Random(f"{seed} {number if number % 5 else number % 3}")
        title, content = (
            " ".join(chance.choices(WORDS, [1 / rank for rank in range(1, len(WORDS) + 1)], k=length))
            for length in (chance.randint(1, 4), chance.choice([0, 2, 5, 10, 11, 12, 30, 100, 600]))
        )
        pill = Pill(
            id=names.derived_id("p", str(number)),
            title=title,
            content=f"{content} {RARE}" if number % 37 == 2 else content,
            compound="decision" if number % 20 == 0 else "note",
            files=("src/app.py",) * (number % 11 == 0),
            discarded=number % 13 == 0,
            supersedes=(names.derived_id("p", str(number - 1)),) * (number % 7 == 1),
        )
        paths.append(project.write(f".pillbox/2025-01/work/{pill.id}.md", documents.write_pill(pill)))
    return paths


def column(bottle, select):
    with closing(Connection(bottle.folder.cache.current())) as db:
        return db.column(select)


@pytest.fixture
def served(project):
    """Packed, and then with pills removed, edited and added. The last row is among those removed."""
    paths = write_pills(project, range(PILLS))
    with closing(Bottle(project.path, home_store(None), watch=True, semantic=False)) as bottle:
        bottle.search("test")
        for path in {*paths[::40], project.path / column(bottle, "SELECT path FROM pills ORDER BY row")[-1]}:
            path.unlink()
        for seed in (1, 2):
            write_pills(project, [3, 4, 6, *range(PILLS, PILLS + 8)], seed)
            bottle.search("test")
        assert column(bottle, "SELECT count(*) FROM recent") == [11]
        yield bottle


def exhaustively(search, *arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Matching, "_estimate", lambda self: None)
        return search(*arguments, **options)


def test_the_best_scores_are_those_of_scoring_every_pill(served):
    pruned = []

    @settings(examples, max_examples=150)
    @given(queries, st.integers(1, 40), st.sampled_from([0.5, 1, 2.3]))
    def check(text, count, weight):
        with closing(Connection(served.folder.cache.current())) as db:
            scorer = Scorer([db])
            query = parsing.parse(text, scorer.languages)
            weights = dict.fromkeys(query.words[:1], weight)
            every = Matching(scorer, query, weights).scores()
            for best, scored in Matching(scorer, query, weights).best_scores(count):
                least = min(best.values(), default=0)
                assert best == {row: score for row, score in every.items() if score >= least}
                assert len(best) >= min(count, len(every))
                assert {row for row in db.column("SELECT row FROM pills") if row in scored} == every.keys()
                if len(best) < len(every):
                    pruned.append(text)

    check()
    assert len(set(pruned)) > 40


@settings(examples, max_examples=100)
@given(
    query=queries | queries.map(lambda text: f"{text} " * 700),
    options=st.fixed_dictionaries(
        {"limit": st.sampled_from([1, 3, 10])},
        optional={
            "offset": st.sampled_from([2, 30]),
            "state": st.sampled_from(["all", "superseded"]),
            "compound": st.just("decision"),
            "files": st.just(["src"]),
        },
    ),
)
def test_a_search_gives_the_same_page_as_scoring_every_pill(served, query, options):
    query = query[:2_500]
    assert served.search(query, **options) == exhaustively(served.search, query, **options)


def test_a_packed_bottle_is_searched_together_with_another(served, project):
    nested = Bottle.create(project.write("api/main.py", "").parent, served.home)
    with closing(nested):
        nested.store("", "Test the cache", "test cache " * 50, prescription_title="Work")
    arguments = served.home, served.other, served, "test cache"
    found = searching.search_all(*arguments, limit=50)
    assert found == exhaustively(searching.search_all, *arguments, limit=50)
    assert "Test the cache" in [hit.pill.title for hit in found.hits]
    assert searching.search(served, "test cache").also_in == ("api",)


def test_the_terms_are_packed_afresh_once_many_pills_are_new(served, project):
    write_pills(project, range(PILLS, PILLS + 60), seed=3)
    assert served.search("test cache") == exhaustively(served.search, "test cache")
    assert column(served, "SELECT count(*) FROM recent") == [0]
    assert "test" in column(served, "SELECT term FROM packed")


def test_a_caller_in_a_hurry_leaves_the_packing_to_the_next_search(served, project):
    write_pills(project, range(PILLS, PILLS + 60), seed=3)
    settle()
    with closing(Bottle(project.path, served.home, semantic=False)) as hook, deadline.within(25):
        found = hook.search("test cache")
    assert column(served, "SELECT term FROM packed") == []
    assert served.search("test cache") == found
    assert "test" in column(served, "SELECT term FROM packed")


@pytest.mark.parametrize("left", [0, 20])
def test_a_packed_bottle_may_shrink_and_grow_again(served, project, left):
    for path in column(served, "SELECT path FROM pills ORDER BY id")[left:]:
        (project.path / path).unlink()
    assert served.search("test cache") == exhaustively(served.search, "test cache")
    write_pills(project, [PILLS + 20])
    assert served.search("test cache") == exhaustively(served.search, "test cache")


def test_a_ref_is_searched_in_a_copy_of_the_packed_index(served, project):
    project.git("add", "-A")
    project.git("commit", "-m", "Add the pills")
    committed = [hit.pill.version for hit in served.search("test cache", limit=50).hits]
    write_pills(project, [8, 9, 11], seed=3)
    assert [hit.pill.version for hit in served.search("test cache", limit=50).hits] != committed
    assert [hit.pill.version for hit in served.search("test cache", limit=50, ref="HEAD").hits] == committed


@pytest.mark.parametrize(
    "damage",
    ["UPDATE packed SET tally = substr(tally, 1, 20)", "UPDATE packing SET lengths = NULL", "DELETE FROM packing"],
)
def test_what_was_packed_is_built_again_after_damage(served, project, damage):
    with closing(Connection(served.folder.cache.current())) as db:
        db.execute(damage)
    write_pills(project, [PILLS + 20])
    assert served.search("test cache") == exhaustively(served.search, "test cache")
    assert "test" in column(served, "SELECT term FROM packed")


def test_only_a_few_holders_of_a_common_word_are_scored(served, monkeypatch):
    asked = []
    best = Estimate.best
    monkeypatch.setattr(Estimate, "best", lambda self, count: asked.append(count) or best(self, count))
    monkeypatch.setattr(Scorer, "word", None)
    assert len(served.search("test cache", state="all").hits) == 10
    assert len(asked) == 1


def test_a_text_is_found_although_each_of_its_many_parts_rounds_down_to_nothing():
    rival, best = CLASSES, 2 * CLASSES
    small_parts = Sum(ScoredPart({best: 1 / 64}) for _ in range(65))
    total = Sum([ScoredPart({rival: 1.0}), small_parts])
    assert Estimate(Lengths(Tally.of({1: 1, 2: 1})), total, total.holders).best(1) == {best: 65 / 64}


@examples
@given(tallies, tallies, st.integers(1, 2000), st.integers(1, 10))
def test_a_tally_counts_as_a_counter_does(first, second, least, count):
    tally, plain = Tally.unpacked((Tally.of(first) + Tally.of(second)).packed()), Counter(first) + Counter(second)
    assert tally.at(list(range(300))) == [plain[serial] for serial in range(300)]
    assert list(serials_in(tally.at_least(least))) == sorted(it for it in plain if plain[it] >= least)
    assert {serial: number for number, texts in tally.by_number() for serial in serials_in(texts)} == plain
    assert tally.nth_largest(count) == [*sorted(plain.values(), reverse=True), *[0] * count][count - 1]
