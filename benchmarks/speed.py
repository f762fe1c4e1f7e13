"""Times real servers over MCP stdio, on the same notes, in one run. Linux only: it reads /proc.

CORPUS is a JSON Lines file of {title, content}, the text from which the notes are cut. Calls to the
servers are interleaved, so that a busy moment slows them all.
"""

import argparse
import asyncio
import os
import shutil
import sqlite3
import subprocess
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

import yaml
from mcp import Client

from benchmarks import harness, targets
from benchmarks.harness import PILLBOX, call, git
from benchmarks.notes import Note, make_notes, make_queries
from benchmarks.peers import BARE_SERVER, BasicMemory, Peer, Pillbox, ServerMemory
from pillbox.index import analysis
from pillbox.safety import screening

QUERIES = 300
STORES = 60
REPEATS = 7


@dataclass
class Running:
    peer: Peer
    client: Client
    process: Path

    def megabytes(self, kind: str = "VmHWM") -> float:
        status = dict(line.split(":", 1) for line in (self.process / "status").read_text().splitlines())
        return int(status[kind].split()[0]) / 1024

    def cpu_ms(self) -> float:
        fields = (self.process / "stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK")

    async def idle_cpu_ms(self, seconds: float) -> float:
        before = self.cpu_ms()
        await asyncio.sleep(seconds)
        return self.cpu_ms() - before


def children() -> set[Path]:
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if stat.read_text().rpartition(")")[2].split()[1] == str(os.getpid()):
                found.add(stat.parent)
    return found


@asynccontextmanager
async def running(peer: Peer, **variables: str) -> AsyncIterator[Running]:
    before = children()
    async with harness.server(peer.command, peer.folder, **peer.variables | variables) as client:
        await client.list_tools()
        yield Running(peer, client, (children() - before).pop())


async def timed(work: Awaitable[object]) -> float:
    start = time.perf_counter()
    await work
    return (time.perf_counter() - start) * 1000


def timed_call(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - start) * 1000


async def start_ms(peer: Peer) -> float:
    start = time.perf_counter()
    async with harness.server(peer.command, peer.folder, **peer.variables) as client:
        await client.list_tools()
        return (time.perf_counter() - start) * 1000


def floor(project: Path, prepare: Callable[[str, str], tuple[str, str]] | None = None) -> None:
    """The least that any index must do: read each file, parse its header, and insert it into plain FTS5."""
    (project / ".git/floor.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(project / ".git/floor.db")) as db, db:
        db.execute("CREATE VIRTUAL TABLE notes USING fts5(title, content)")
        for folder, _, names in os.walk(project / ".pillbox"):
            for name in names:
                if name.endswith(".md") and name[0] not in "_R":
                    with open(f"{folder}/{name}", encoding="utf-8") as file:
                        _, header, content = file.read().split("---\n", 2)
                    note = yaml.load(header, yaml.CBaseLoader)["title"], content
                    db.execute("INSERT INTO notes VALUES (?, ?)", prepare(*note) if prepare else note)


def screened_terms(title: str, content: str) -> tuple[str, str]:
    """What plain FTS5 leaves undone: taking out credentials and hidden text, splitting identifiers, and stemming."""
    terms = analysis.analyse(screening.markdown(title), screening.markdown(content))
    return terms.title, f"{terms.content} {terms.others}"


def synced_write(path: Path, text: str) -> None:
    """The least that a store must do to survive a power cut: sync the file, rename it, and sync its folder."""
    draft = path.with_suffix(".tmp")
    with draft.open("wb", buffering=0) as file:
        file.write(text.encode())
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


class Run:
    """Collects samples under (measure, server, size)."""

    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments = arguments
        self.scratch = scratch
        self.samples: dict[tuple[str, str, int], list[float]] = defaultdict(list)

    async def measure(self, size: int) -> None:
        notes = make_notes(self.arguments.corpus, size)
        ours = Pillbox(self.scratch / f"pillbox-{size}", notes)
        peers: dict[str, Peer] = {"Pillbox": ours}
        if self.arguments.server_memory and size <= 10_000:
            peers["server-memory"] = ServerMemory(self.arguments.server_memory, self.scratch / f"memory-{size}", notes)
        if self.arguments.basic_memory and size <= 1_000:
            peers["basic-memory"] = BasicMemory(self.arguments.basic_memory, self.scratch / f"basic-{size}", notes)
        os.sync()
        await self.starts(peers, size)
        await self.first_index(ours, size)
        queries = make_queries(notes, QUERIES)
        async with AsyncExitStack() as stack:
            servers = {name: await stack.enter_async_context(running(peer)) for name, peer in peers.items()}
            for server in servers.values():
                await server.peer.search(server.client, "warm")
                while await server.idle_cpu_ms(2) > 200:  # basic-memory answers before its index is complete.
                    pass
            bare = await stack.enter_async_context(running(Peer(BARE_SERVER, self.scratch)))
            await self.calls(servers, bare, size, queries, make_notes(self.arguments.corpus, STORES, seed=3))
            if size == 10_000:
                await self.pulls(servers["Pillbox"], size)
                await self.endurance(servers["Pillbox"], size, make_queries(notes, 10_000, seed=4))
        self.commands(ours, size, queries)
        if self.arguments.model and size == 10_000:
            await self.hybrid(ours, size, queries)

    async def starts(self, peers: dict[str, Peer], size: int) -> None:
        for repeat in range(REPEATS):
            for name, peer in {**peers, "bare SDK": Peer(BARE_SERVER, self.scratch)}.items():
                if name != "basic-memory" or repeat == 0:
                    self.samples["start", name, size].append(await start_ms(peer))

    async def first_index(self, ours: Peer, size: int) -> None:
        for _ in range(3 if size <= 10_000 else 1):
            self.samples["first index", "floor", size].append(timed_call(floor, ours.folder))
            analysis.forget()
            screened = timed_call(floor, ours.folder, screened_terms)
            self.samples["first index", "floor, screened and stemmed", size].append(screened)
            shutil.rmtree(ours.folder / ".git/pillbox", ignore_errors=True)
            async with running(ours) as server:
                self.samples["first index", "Pillbox", size].append(await timed(ours.search(server.client, "cache")))
                self.samples["peak MB", "Pillbox", size].append(server.megabytes())

    async def calls(
        self, servers: dict[str, Running], bare: Running, size: int, queries: list[str], notes: list[Note]
    ) -> None:
        for start in range(0, len(queries), 10):
            for name, server in servers.items():
                for query in queries[start : start + 10]:
                    self.samples["search", name, size].append(await timed(server.peer.search(server.client, query)))
            for query in queries[start : start + 10]:
                self.samples["round trip", "bare SDK", size].append(await timed(call(bare.client, "echo", text=query)))
        for query in queries[:100]:
            for measure, options in (("context", {}), ("context with a query", {"query": query})):
                reply = call(servers["Pillbox"].client, "bottle_context", **options)
                self.samples[measure, "Pillbox", size].append(await timed(reply))
        for start in range(0, len(notes), 10):
            for name, server in servers.items():
                for note in notes[start : start + 10]:
                    self.samples["store", name, size].append(await timed(server.peer.store(server.client, note)))
            for number, note in enumerate(notes[start : start + 10], start):
                path = self.scratch / f"synced-{size}-{number}.md"
                self.samples["synced write", "floor", size].append(timed_call(synced_write, path, note.content))
        for name, server in servers.items():
            self.samples["peak MB", name, size].append(server.megabytes())

    async def pulls(self, server: Running, size: int) -> None:
        project = server.peer.folder
        harness.commit_all(project)
        teammate = self.scratch / "teammate"
        git(self.scratch, "clone", "--quiet", project, teammate)
        paths = sorted(teammate.glob(".pillbox/*/*/[!_]*.md"))
        for repeat in range(5):
            await server.peer.search(server.client, "cache")
            for path in paths[repeat :: size // 100][:100]:
                with path.open("a") as file:
                    file.write(f"zebra{repeat}\n")
            harness.commit_all(teammate)
            git(project, "pull", "--quiet", "--ff-only", teammate)
            start = time.perf_counter()
            reply = await server.peer.search(server.client, f"zebra{repeat}")
            self.samples["search after a pull", "Pillbox", size].append((time.perf_counter() - start) * 1000)
            if len(harness.listed_ids(reply)) != 10:
                raise RuntimeError(f"A stale answer after a pull: {reply}")

    async def endurance(self, server: Running, size: int, queries: list[str]) -> None:
        for query in queries[:1000]:
            await server.peer.search(server.client, query)
        before = server.megabytes("VmRSS")
        for query in queries:
            await server.peer.search(server.client, query)
        self.samples["MB grown in 10,000 calls", "Pillbox", size].append(server.megabytes("VmRSS") - before)
        self.samples["peak MB", "Pillbox", size].append(server.megabytes())
        self.samples["CPU in 10 idle seconds", "Pillbox", size].append(await server.idle_cpu_ms(10))

    def commands(self, ours: Peer, size: int, queries: list[str]) -> None:
        options = {"cwd": ours.folder, "env": os.environ | ours.variables, "check": True, "capture_output": True}
        for query in queries[:REPEATS]:
            for command in (["search", query], ["context"]):
                took = timed_call(subprocess.run, [PILLBOX, *command], stdin=subprocess.DEVNULL, **options)
                self.samples[f"`pillbox {command[0]}`", "Pillbox", size].append(took)

    async def hybrid(self, ours: Peer, size: int, queries: list[str]) -> None:
        harness.pillbox(Path.cwd(), "model", "download", self.arguments.model)
        harness.pillbox(ours.folder, "reindex")
        async with running(ours) as plain, running(ours, PILLBOX_SEMANTIC="1") as hybrid:
            await ours.search(hybrid.client, "warm")
            while await hybrid.idle_cpu_ms(2):
                pass
            for query in queries:
                for name, server in (("keyword search", plain), ("hybrid search", hybrid)):
                    self.samples[name, "Pillbox", size].append(await timed(ours.search(server.client, query)))
            self.samples["peak MB with the model", "Pillbox", size].append(hybrid.megabytes())

    def figures(self) -> targets.Figures:
        found = {key: (max if "peak" in key[0] else median)(values) for key, values in self.samples.items()}
        for (measure, name, size), values in self.samples.items():
            if measure == "search":
                found["search, p95", name, size] = quantiles(values, n=20)[-1]
        return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=lambda path: Path(path).resolve(), metavar="CORPUS")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--server-memory", type=os.path.abspath, metavar="PROGRAM", help="its mcp-server-memory")
    parser.add_argument("--basic-memory", type=os.path.abspath, metavar="PROGRAM", help="its basic-memory")
    parser.add_argument("--model", metavar="SOURCE", help="also time hybrid search, with this model")
    with harness.scratch() as scratch:
        run = Run(parser.parse_args(), scratch)
        for size in run.arguments.sizes:
            asyncio.run(run.measure(size))
    targets.report(run.figures())


if __name__ == "__main__":
    main()
