"""OpenCode has no command hooks, so it gets a plugin that runs `pillbox hook`."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from pillbox.clients import signature
from pillbox.clients.entries import Unsafe, line_end

_COMMENT = "// {}"


@dataclass(frozen=True)
class Plugin:
    path: Path
    noun: str = "the plugin"

    def is_in(self, text: str) -> bool:
        return bool(text.strip())

    def is_complete(self, text: str) -> bool:
        return self.is_in(text)

    def added(self, text: str) -> str:
        if self.is_in(text) and not signature.is_unedited(text, _COMMENT):
            return text
        source = resources.files("pillbox").joinpath("hooks").joinpath("opencode.js").read_text(encoding="utf-8")
        return signature.signed(source, _COMMENT).replace("\n", line_end(text))

    def removed(self, text: str) -> str:
        if self.is_in(text) and not signature.is_unedited(text, _COMMENT):
            raise Unsafe("someone has edited it")
        return ""
