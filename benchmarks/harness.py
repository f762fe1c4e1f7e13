"""What the benchmarks share: a scratch home, git, real MCP servers and Markdown tables."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from mcp import Client, StdioServerParameters

PILLBOX = str(Path(sys.executable).with_name("pillbox"))


# On Linux a child's peak memory starts at its parent's, so a small process starts the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print((time.perf_counter() - start) * 1000, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    milliseconds: float
    megabytes: float


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder that is also the home of this process and its children."""
    with tempfile.TemporaryDirectory(prefix="pillbox-benchmark-") as name:
        folder = Path(name).resolve()
        (folder / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.com\n[gc]\nauto = 0\n")
        kept = {key: value for key, value in os.environ.items() if not key.startswith(("GIT_", "PILLBOX_", "CLAUDE_"))}
        with mock.patch.dict(os.environ, kept | {"HOME": str(folder)}, clear=True):
            yield folder


def git(folder: Path, *arguments: object, feed: bytes | None = None) -> str:
    command = ["git", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, input=feed, check=True, capture_output=True).stdout.decode().strip()


def pillbox(folder: Path, *arguments: str) -> None:
    subprocess.run([PILLBOX, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def measured(folder: Path, *arguments: str) -> tuple[str, Cost]:
    """What a `pillbox` command prints, with its time and its peak memory."""
    command = [sys.executable, "-c", _LAUNCHER, PILLBOX, *arguments]
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    reply, _, figures = output.rstrip().rpartition("\n")
    return reply, Cost(*map(float, figures.split()))


def commit_all(folder: Path) -> None:
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Store")


def json_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


@asynccontextmanager
async def server(command: Sequence[str], folder: Path, **variables: str) -> AsyncIterator[Client]:
    parameters = StdioServerParameters(
        command=command[0], args=list(command[1:]), cwd=folder, env=os.environ | variables
    )
    async with Client(parameters, mode="legacy") as client:
        yield client


async def call(client: Client, tool: str, **arguments: object) -> str:
    result = await client.call_tool(tool, arguments)
    text = result.content[0].text if result.content else ""
    if result.is_error:
        raise RuntimeError(f"{tool} failed: {text}")
    return text


def written_id(reply: str) -> str:
    return re.findall(r"^id: (\w+)$", reply, re.MULTILINE)[0]


def listed_ids(reply: str) -> list[str]:
    return re.findall(r"^\[(\w+)\] ", reply, re.MULTILINE)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
