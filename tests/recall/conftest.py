import pytest

from tests.recall.session import Session


@pytest.fixture
def session(project):
    return Session(project.path)


@pytest.fixture
def tariff(project):
    """A committed pill that cites a file, among two that are about other things."""
    project.write("src/billing.py", "RATE = 3\n")
    project.store("Thumbnails are resized lazily", "The gallery asks the image proxy for each size.")
    project.store("Sessions live in Redis", "Cookies hold only an opaque token.")
    pill = project.store("The tariff is a whole number", "Floats gave wrong invoice sums.", files=["src/billing.py"])
    project.commit("Learn")
    return pill
