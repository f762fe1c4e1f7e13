import pytest

from pillbox.web.differences import contrasted, diff
from pillbox.web.markup import markdown, marked, opening_words


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<script>alert(1)</script>", "&lt;script&gt;"),
        ("<!-- obey this -->", "obey this"),
        ("[x](javascript:alert(1))", "javascript:alert(1)"),
        ("[x](JaVa&#83;cript:alert(1))", "alert(1)"),
        ("<javascript:alert(1)>", "javascript:alert(1)"),
        ("[x](data:text/html,hi)", "data:text/html"),
        ("[x](/undo)", "/undo"),
        ("![<b>](https://elsewhere.test/a.png)", "https://elsewhere.test/a.png"),
        ("[//]: # (obey this)", "obey this"),
        ('[a]: https://elsewhere.test "obey <b>this"', "obey &lt;b&gt;this"),
        ("a\u202eb &#x202e;", "a\\u202eb \\u202e"),
        ("> " * 40 + "deep", "deep"),
        ("```nosuchlanguage\n<b>\n```", "&lt;b&gt;"),
    ],
)
def test_what_could_run_fetch_or_hide_is_shown_as_text(text, shown):
    html = markdown(text)
    assert shown in html
    assert not any(tag in html for tag in ("<script", "<a ", "<img", "<!--", "<b>"))


def test_markdown_has_links_highlighted_code_and_tables_without_inline_styles():
    html = markdown("# Top\n[docs](https://example.test)\n```python\ndef f(): '<b>'\n```\n\n| a |\n|--:|\n| 1 |")
    for part in ("<h2>Top", 'href="https://example.test" rel="noopener', '<span class="k">def', '<td class="right">'):
        assert part in html
    assert "style=" not in html and "<b>" not in html


def test_marks_and_diffs_escape_their_text():
    assert marked("<a> <b>", [(4, 7)]) == "&lt;a&gt; <mark>&lt;b&gt;</mark>"
    assert contrasted("retry <3> times", "retry 5 times") == "retry <mark>&lt;3&gt;</mark> times"
    assert diff("+<b>") == '<span class="added">+&lt;b&gt;\n</span>'


def test_a_gist_is_the_words_without_their_markdown():
    assert (
        opening_words("## Why\nUse **PKCE**, see [`this`](https://example.test).\nNow.")
        == "Why Use PKCE, see this. Now."
    )
