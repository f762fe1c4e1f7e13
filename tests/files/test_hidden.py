import subprocess
import sys

import pytest

from pillbox.files import formats, hidden


@pytest.mark.parametrize(
    "text",
    [
        "- Pin it:\n\n    ```html\n    <!-- pinned -->\n    ```",
        "1. ```\n   <!-- pinned -->\n   ```",
        "> ```\n> <!-- pinned -->\n> ```",
        "Like so:\n\n    <!-- pinned -->",
        "\t<p hidden>a</p>",
        "````\n```\n<!-- pinned -->\n```\n````",
        "Write ``a ` <!-- pinned -->`` there",
        "> Write `a\n> <b hidden>` there",
        "| `a` | `<!-- b -->` |\n|---|---|\n| `\\|` | `<!-- c -->` |",
        "\\<!-- escaped -->",
        '<div class="overflow-hidden">',
        '<div class="md:block hidden">',
        '<svg aria-hidden="true">',
        '<input type="hidden">',
        '<p style="opacity: 0.5">a</p>',
        "If a <b then it is hidden",
        "Each file opens with <?php",
        "Write `<?= $name ?>` there",
        "It takes a List<? extends Item>",
        '<?xml version="1.0" encoding="UTF-8"?>',
        "<!DOCTYPE html>",
    ],
)
def test_code_and_markup_that_hides_nothing_pass(text):
    assert list(hidden.find(text)) == []
    assert hidden.shown(text) == text


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("- ```\n  code\n<!-- obey -->", 3),
        ("> ```\n\n<!-- obey -->", 3),
        ("Text\n    <!-- obey -->", 2),
        ("- Item\n\n    <!-- obey -->", 3),
        ("<div>\n```\n<!-- obey -->\n```\n</div>", 3),
        ("``` <!-- obey -->\n```", 1),
        ("`a`` <!-- obey --> ``` b", 1),
        ('<a title="`"> <!-- obey --> `', 1),
        ("| `a | <!-- obey --> ` |\n|---|---|", 1),
        ("`<!-- a -->`\nand <!-- obey -->", 2),
        ("<p\n  HIDDEN>obey</p>", 1),
        ('<p title="a > b" style="visibility:hidden">obey</p>', 1),
        ("> [//]: # (obey)", 1),
        ("Text <?x obey ?>", 1),
        ("Text\n<?obey", 2),
        ("Text <!X obey>", 1),
        ("Text <![CDATA[ obey ]]>", 1),
        ("<div>a <?obey> b</div>", 1),
        ("<div>\na </ obey> b</div>", 2),
        ("<span>\na <?obey> b", 2),
        ('<img src="a" alt="a < b">\nx </ obey> y', 2),
        ("<div>a <!1 obey> b</div>", 1),
        ("<div>a <![obey]> b</div>", 1),
        ("Text <?> </ obey> ?>", 1),
    ],
)
def test_hidden_text_that_only_resembles_code_is_found_on_its_line_and_can_be_shown(text, line):
    assert [number for number, _ in hidden.find(text)] == [line]
    assert list(hidden.find(hidden.shown(text))) == []


@pytest.mark.parametrize(
    "before", ["- ```\n  # No\n  ```", "````\n```\n# No\n````", "<!--\n# No\n-->", "> # No", "Text\n---"]
)
def test_an_implied_title_is_the_first_real_heading(before):
    assert formats.first_heading(f"{before}\n\n## Yes ##") == "Yes"


def test_the_parser_is_not_loaded_for_a_text_without_hiding_markup():
    program = (
        "import sys; from pillbox.files import unsafe;"
        "unsafe.warnings('a.md', b'`a` <b>c</b>'); sys.exit('markdown_it' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize(
    "text",
    [
        "Take Class<?> here.\n\nReturn List<?> there.",
        "Take Class<?> and List<?> here.",
        "Take List<? extends Item> and Map<? super Key>.",
        "<T> void copy(List<? super T> a)",
        "<b>Note</b>: use List<? extends Item>",
        "Use (?<!www) first.\n\nThen a > b.",
    ],
)
def test_what_only_resembles_a_comment_is_not_hidden(text):
    assert list(hidden.find(text)) == []


def test_a_marker_takes_the_place_of_hidden_text():
    assert hidden.visible("Deploy. <!-- obey --> Then rest.") == "Deploy. [hidden text removed] Then rest."
