"""How text is wrapped, and how much HTML it can become."""

import textwrap

import pytest

from pillbox.web.differences import contrasted
from pillbox.web.markup import markdown
from tests.web.serving import SHOP

PROSE = "The worker retries a failed delivery three times, and then it gives up and tells the operator. " * 4
ADDRESS = "https://example.com/" + "a" * 20_000


@pytest.mark.parametrize("width", [60, 72, 80, 120])
@pytest.mark.parametrize(("first", "others"), [("", ""), ("- ", "  "), ("> ", "> ")])
def test_hard_wrapped_text_flows(width, first, others):
    assert "<br" not in markdown(textwrap.fill(PROSE, width, initial_indent=first, subsequent_indent=others))


@pytest.mark.parametrize(
    "text",
    [
        "Host one\nPort two",
        "The worker retries a failed delivery three times in a row.\nThe operator is told when the last one fails.",
        "Symptom: the worker gives up on a delivery after only one attempt\nCause: the counter is shared",
        "The worker retries a failed delivery three times, and then it gives  \nup.",
    ],
)
def test_a_break_that_was_meant_stays(text):
    assert "<br" in markdown(text)


def test_a_compared_text_flows_but_its_code_does_not():
    wrapped = textwrap.fill(PROSE, 72)
    assert contrasted(wrapped, wrapped) == PROSE.strip()
    assert contrasted(f"```\n{wrapped}\n```", f"```\n{wrapped}\n```") == f"```\n{wrapped}\n```"


@pytest.mark.parametrize(
    "text",
    [
        f"[a]: {ADDRESS}\n\n" + "[a] " * 3_000,
        f"[a]: {ADDRESS}\n\n" + "![a] " * 3_000,
        f'[a]: https://example.com "{ADDRESS}"\n\n' + "[a]\n\n" * 3_000,
        f"[a]: {'b' * 20_000}.md\n\n" + "[a] " * 3_000,
        ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "b\n" * 250 + "\n") * 20,
        (">" * 15 + "a\n\n") * 5_000,
    ],
    ids=["address", "image", "title", "file", "table", "quotes"],
)
def test_html_stays_in_proportion_to_its_text(text):
    assert len(markdown(text)) < 25 * len(text)


def test_a_table_with_a_few_short_rows_is_whole():
    assert markdown("a|b|c\n-|-|-\n1\n2|3\n# After").count("<td") == 6


def test_an_id_that_is_repeated_does_not_repeat_a_long_title_without_end(client, project):
    project.write(".pillbox/long.md", f"---\nid: p0000000001\ntitle: {'long ' * 4_000}\n---\n")
    pill = project.store("Many links", "p0000000001 " * 8_000)
    page = client.get(f"{SHOP}/pills/{pill.id}").text
    assert "/pills/p0000000001" in page
    assert len(page) < 1_600_000
