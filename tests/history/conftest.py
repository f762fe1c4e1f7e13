import pytest

from tests.history.past import import_commits


@pytest.fixture
def shop(project):
    """A project with a few commits, each on its own subject."""
    import_commits(
        project,
        [
            ("Retry webhooks with backoff\n\nThe provider drops requests while it deploys.", "billing/webhooks.py"),
            ("Round invoice totals half up\n\nAccountants compare them with the bank's.", "billing/invoice.py"),
            ("Expire sessions after an hour", "auth/session.py", "tests/test_session.py"),
            ("Fix the timeout of the login form", "auth/login.py"),
            ("Fix the timeout of invoice downloads", "billing/invoice.py"),
        ],
    )
    return project
