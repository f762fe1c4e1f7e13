import pytest

from pillbox.setup.machine import Machine


@pytest.fixture(autouse=True)
def no_installed_clients(home, monkeypatch):
    """Neither this machine's clients nor its Claude Desktop settings are seen."""
    has = Machine.has
    monkeypatch.setattr(Machine, "has", lambda self, program: program in ("pillbox", "git") and has(self, program))
    for name in ("APPDATA", "LOCALAPPDATA", "CODEX_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(name, raising=False)
