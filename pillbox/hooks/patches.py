"""The files that a patch in the `apply_patch` format changes. Codex, Copilot, VS Code and OpenCode all use it."""

from pillbox.hooks.touches import MAX_TOUCHES, join_code
from pillbox.operations.recall.event import Touch

FILE_HEADERS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ")
MAX_PATCH = 1_000_000


def patch_touches(patch: str) -> list[Touch]:
    """A move touches both paths: pills still cite the old one."""
    changes: dict[str, list[str]] = {}
    code: list[str] = []
    for line in patch[:MAX_PATCH].split("\n"):
        if line.startswith(FILE_HEADERS):
            if len(changes) == MAX_TOUCHES:
                break
            if not line.startswith("*** Move to: "):
                code = []
            code = changes.setdefault(line.partition(": ")[2].strip(), code)
        elif line.startswith("@@"):
            # The rest of this line names the function or class that the hunk is in.
            code.append(line[2:].strip())
        elif line.startswith(("+", "-")):
            code.append(line[1:])
    return [Touch(path, edited=True, code=join_code(lines)) for path, lines in changes.items()]
