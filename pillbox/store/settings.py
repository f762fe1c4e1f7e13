"""Reads the value of a setting, from an environment variable or from a client's configuration."""

import re


def usable(setting: str | None) -> str:
    """Nothing for a setting such as `${workspaceFolder}` that the client left unexpanded."""
    return "" if not setting or re.search(r"\$\{[^}]*\}", setting) else setting.strip()


def is_on(setting: str | None) -> bool:
    """A feature is on unless its variable turns it off."""
    return (setting or "").strip().lower() not in ("0", "false", "no", "off")
