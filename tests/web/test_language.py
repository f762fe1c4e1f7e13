import re
from pathlib import Path

import pytest

import pillbox.web
from pillbox.web.catalogue import WORDINGS
from pillbox.web.language import SPANISH, preferred

STRING = r"""(?:"([^"]*)"|'([^']*)')"""


def test_spanish_has_every_sentence_and_no_other_with_the_same_blanks():
    folder = Path(pillbox.web.__file__).parent
    source = "".join(path.read_text("utf-8") for pattern in ("*.py", "*.html") for path in folder.rglob(pattern))
    calls = re.findall(rf"\b(?:say\(\s*{STRING}|count\(\s*{STRING},\s*{STRING})", source)
    said = {text for call in calls for text in call if text} | {wording.plain for wording in WORDINGS}
    assert said == {key for key in SPANISH.words if key[:4] != "log:"}
    for english, spanish in SPANISH.words.items():
        assert sorted(re.findall(r"{\w*}", english)) == sorted(re.findall(r"{\w*}", spanish))


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("es-MX,es;q=0.9,en;q=0.8", "es"),
        ("fr, ES-419;q=0.5, en;q=0.2", "es"),
        ("es;q=0.4, en-GB", "en"),
        ("en,es", "en"),
        ("es;q=0", "en"),
        ("est, es;q=much, *", "en"),
        ("", "en"),
    ],
)
def test_the_language_is_the_browsers_favourite_of_ours(header, code):
    assert preferred(header).code == code
