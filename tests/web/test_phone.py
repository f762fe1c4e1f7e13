"""The pages on a narrow phone, in Spanish, whose words are the longer."""

from itertools import groupby

import pytest

from tests.web.serving import SHOP

LAYOUT = """links => links.map(link => {
    const label = link.querySelector("span").getBoundingClientRect();
    const size = parseFloat(getComputedStyle(link).fontSize);
    return {left: label.left, right: label.right, top: Math.round(label.top), height: label.height, size};
})"""


@pytest.mark.parametrize("path", ["", "/timeline", "/why?path=missing.py"])
def test_the_menu_fits_with_each_word_whole_and_apart(open_page, project, path):
    project.store("Retry three times")
    page = open_page(SHOP, locale="es-ES", viewport={"width": 360, "height": 740})
    page.goto(SHOP + path)
    labels = page.locator(".places a").evaluate_all(LAYOUT)
    assert len(labels) == 7
    assert all(label["height"] < 20 for label in labels)
    assert all(label["size"] >= 12 for label in labels)
    for _, row in groupby(labels, key=lambda label: label["top"]):
        edges = [0, *(label[side] for label in row for side in ("left", "right")), 360]
        assert all(after - before >= 2 for before, after in zip(edges[::2], edges[1::2], strict=True))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
