import pytest

from pillbox.format.globs import matching

PATHS = ["Makefile", ".ci/run.ts", "a.c", "a.ts", "app/[id]/page.tsx", "app/[[...rest]]/(shop)/a.js", "app/[id].ts"]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("*.ts", ["a.ts"]),
        ("**/*.{ts,tsx}", [".ci/run.ts", "a.ts", "app/[id]/page.tsx", "app/[id].ts"]),
        ("app/[id]/**", ["app/[id]/page.tsx"]),
        ("app/[id].{ts,tsx}", ["app/[id].ts"]),
        ("app/[[...rest]]/(shop)/*.[jt]s", ["app/[[...rest]]/(shop)/a.js"]),
        ("?.[ch]", ["a.c"]),
        ("[Mm]akefile", ["Makefile"]),
        ("*.TS", []),
    ],
)
def test_a_glob_matches_with_braces_classes_and_literal_brackets(pattern, matches):
    assert matching(pattern, PATHS) == matches


@pytest.mark.parametrize(
    "pattern",
    [
        "{a,b}" * 200,
        "{1..999999999}",
        "{" * 900,
        "{a," * 100,
        "{a," * 250 + "}" * 250,
        "{" * 500 + "a,b" + "}" * 500,
        "[z-a]",
        "[",
        "*a" * 400 + "*b",
        "**/a/" * 25 + "b",
    ],
    ids=lambda pattern: pattern[:10],
)
def test_an_absurd_glob_matches_nothing(pattern):
    assert matching(pattern, ["a" * 250, "a/" * 60 + "a"]) == []
