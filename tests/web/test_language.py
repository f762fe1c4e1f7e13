import pytest

from pillbox.web.language import preferred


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
