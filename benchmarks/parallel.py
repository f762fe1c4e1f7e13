"""Eight processes write to one bottle while git commits, and the cache is deleted and corrupted.

    python -m benchmarks.parallel [--writes 2000] [--seed 1] [--file-locks]

Three are `pillbox mcp`, two are `pillbox serve`, and three run one command after another. Each has
pills of its own, and one field of a pill that it shares with three others.
"""

import argparse
import asyncio
import json
import os
import random
import re
import shutil
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from subprocess import PIPE, CalledProcessError
from typing import Any

import yaml

from benchmarks.harness import PILLBOX, call, commit_all, git, print_table, scratch, server, written_id
from pillbox import Bottle

# Calls a tool by its MCP name, and returns the id that it wrote.
Write = Callable[[str, dict[str, Any]], Awaitable[str]]

_FIELDS = ("title", "content", "compound", "files")
_TOKEN = "benchmark-token"
_NO_FOLDER_LOCKS = """\
import errno, fcntl, os, stat

def flock(file, operation, flock=fcntl.flock):
    if stat.S_ISDIR(os.fstat(file).st_mode):
        raise OSError(errno.EBADF, "NFS locks only what is open for writing")
    flock(file, operation)

fcntl.flock = flock
"""


def refuse_folder_locks(folder: Path) -> dict[str, str]:
    """Variables under which Python cannot lock a folder, so that Pillbox takes the way of Windows and NFS."""
    (folder / "sitecustomize.py").write_text(_NO_FOLDER_LOCKS)
    search_path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": search_path, "TMPDIR": str(folder)}


@asynccontextmanager
async def _stdio(project: Path) -> AsyncIterator[Write]:
    async with server([PILLBOX, "mcp"], project) as client:

        async def write(tool: str, arguments: dict[str, Any]) -> str:
            if tool == "pill_confirm":
                return await call(client, tool, ids=[arguments["id"]])
            return written_id(await call(client, tool, **arguments))

        yield write


@asynccontextmanager
async def _http(project: Path) -> AsyncIterator[Write]:
    variables = os.environ | {"PILLBOX_TOKEN": _TOKEN}
    process = await asyncio.create_subprocess_exec(
        PILLBOX, "serve", "--port", "0", cwd=project, env=variables, stdout=PIPE
    )
    try:
        port = int(re.findall(rb":(\d+)/", await process.stdout.readuntil(b"?token"))[0])

        def request(tool: str, body: dict[str, Any]) -> str:
            method, path = {
                "prescription_open": ("POST", "prescriptions"),
                "prescription_close": ("POST", f"prescriptions/{body.get('prescription_id')}/close"),
                "pill_store": ("POST", "pills"),
                "pill_revise": ("PATCH", f"pills/{body.get('id')}"),
                "pill_confirm": ("POST", f"pills/{body.get('id')}/confirm"),
                "pill_discard": ("DELETE", f"pills/{body.get('id')}"),
            }[tool]
            body = {key: value for key, value in body.items() if tool == "pill_store" or not key.endswith("id")}
            headers = {"Authorization": f"Bearer {_TOKEN}", "Content-Type": "application/json"}
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                connection.request(method, f"/api/v1/bottles/{project.name}/{path}", json.dumps(body), headers)
                response = connection.getresponse()
                answer = response.read()
            if response.status >= 300:
                raise RuntimeError(f"{tool} failed: {answer!r}")
            return json.loads(answer)["id"]

        yield lambda tool, arguments: asyncio.to_thread(request, tool, arguments)
    finally:
        process.terminate()
        await process.communicate()


@asynccontextmanager
async def _command_line(project: Path) -> AsyncIterator[Write]:
    async def write(tool: str, arguments: dict[str, Any]) -> str:
        command = tool.replace("revise", "edit").split("_")
        for key, value in arguments.items():
            if key == "files":
                command += ["--file", *value]
            else:
                is_option = key != "id" if tool == "pill_revise" else key == "summary"
                command += [f"--{key}", value] if is_option else [value]
        process = await asyncio.create_subprocess_exec(PILLBOX, *command, cwd=project, stdout=PIPE, stderr=PIPE)
        printed, complaint = await process.communicate()
        if process.returncode:
            raise RuntimeError(f"{tool} failed: {complaint.decode()}")
        return "" if tool == "pill_confirm" else written_id(printed.decode())

    yield write


_WAYS = [("stdio", _stdio), ("command line", _command_line), ("HTTP", _http)] * 3


def _read(path: Path) -> dict[str, Any]:
    """A pill as a standard YAML reader sees it."""
    _, header, content = path.read_text(encoding="utf-8").split("---\n", 2)
    return {"discarded": False, **yaml.safe_load(header), "content": content.strip()}


class Run:
    def __init__(self, project: Path, seed: int) -> None:
        self.project = project
        self.seed = seed
        self.counts: Counter[str] = Counter()
        self.faults: list[str] = []
        self.expected: dict[str, dict[str, Any]] = {}
        self.states: dict[str, str] = {}
        self.slowest = 0.0
        self.writing = True
        with Bottle.create(project) as bottle:
            work = bottle.open_prescription("Shared").id
            self.shared = [bottle.store(work, f"Shared {number}", "Start. End.").pill for number in range(2)]
        self.expected = {pill.id: {} for pill in self.shared}
        shutil.rmtree(project / ".git/pillbox")

    async def write(self, number: int, writes: int, everyone: asyncio.Barrier) -> None:
        way, connect = _WAYS[number]
        chance = random.Random(f"{self.seed} {number}")
        shared, field = self.shared[number // 4], _FIELDS[number % 4]
        work, own = "", []
        async with connect(self.project) as write:
            await everyone.wait()
            for step in range(writes):
                name = f"Writer {number} step {step}"
                content = f"{name}. {'Some words. ' * chance.randint(0, 300)}End."
                kinds = ("store", "share", "revise", "confirm", "discard", "close")
                kind = chance.choices(kinds, (35, 25, 20, 8, 7, 5))[0] if own else "store"
                started = time.perf_counter()
                try:
                    if not work:
                        work = await write("prescription_open", {"title": name})
                        self.states[work] = "open"
                    elif kind == "store":
                        fields = {"title": name, "content": content}
                        own.append(await write("pill_store", {"prescription_id": work, **fields}))
                        self.expected[own[-1]] = fields | {"discarded": False}
                    elif kind == "share":
                        # Looked at each time: a lost update would be covered up by the next one.
                        self._compare("under way", shared.id, _read(self.project / shared.path))
                        value = {"files": [f"{step}.py"], "content": content}.get(field, name)
                        self.expected[shared.id].pop(field, None)
                        await write("pill_revise", {"id": shared.id, field: value})
                        self.expected[shared.id][field] = value
                    elif kind == "revise":
                        await write("pill_revise", {"id": (id := chance.choice(own)), "content": content})
                        self.expected[id]["content"] = content
                    elif kind == "confirm":
                        await write("pill_confirm", {"id": (id := chance.choice(own))})
                        self.expected[id]["confirmed"] = True
                    elif kind == "discard":
                        await write("pill_discard", {"id": (id := own.pop(chance.randrange(len(own))))})
                        self.expected[id]["discarded"] = True
                    else:
                        await write("prescription_close", {"prescription_id": work, "summary": content})
                        self.states[work], work = "closed", ""
                    self.counts[f"Writes acknowledged, by {way}"] += 1
                except RuntimeError as error:
                    self.faults.append(f"{way}: {error}")
                self.slowest = max(self.slowest, time.perf_counter() - started)

    async def commit(self) -> None:
        while self.writing:
            try:
                await asyncio.to_thread(git, self.project, "add", "--all")
                await asyncio.to_thread(git, self.project, "commit", "--allow-empty", "--message", "Meanwhile")
                self.counts["Commits"] += 1
            except CalledProcessError as error:
                self.faults.append(f"git: {error.stderr.decode()}")
            await asyncio.sleep(0.2)

    async def damage(self) -> None:
        chance = random.Random(self.seed)
        cache = self.project / ".git/pillbox"
        while self.writing:
            await asyncio.sleep(chance.uniform(0.05, 0.6))
            with suppress(OSError, IndexError):
                index = chance.choice(sorted(cache.glob("*/*.db")))
                kind = chance.choice(["deleted", "truncated", "overwritten in part"])
                if kind == "deleted":
                    shutil.rmtree(cache)
                elif kind == "truncated":
                    os.truncate(index, chance.randint(0, index.stat().st_size))
                else:
                    with index.open("r+b") as file:
                        file.seek(chance.randint(0, index.stat().st_size))
                        file.write(chance.randbytes(chance.choice([8, 500, 20_000])))
                self.counts[f"Cache {kind}"] += 1

    def _compare(self, where: str, id: str, found: dict[str, Any]) -> None:
        lost = [key for key, value in self.expected[id].items() if found.get(key) != value]
        self.faults += [f"{where}: {id} lost its {key}" for key in lost]

    def verify(self) -> None:
        """In a clone's files, in the index that the writers left, and in every commit made meanwhile."""
        git(self.project, "add", "--all")
        git(self.project, "commit", "--allow-empty", "--message", "Last")
        git(self.project, "clone", ".", clone := self.project.with_name("clone"))
        pills = {pill["id"]: pill for pill in map(_read, clone.glob(".pillbox/*/*/[!_]*.md"))}
        confirmed = {id for path in clone.glob(".pillbox/*/*/_confirmed-*") for id in yaml.safe_load(path.read_text())}
        with Bottle(self.project) as bottle:
            for id in self.expected:
                self._compare("in a clone", id, pills.get(id, {}) | {"confirmed": id in confirmed})
                served = bottle.read(id)
                self._compare("as served", id, vars(served) | {"files": list(served.files), "confirmed": True})
            self.faults += [
                f"{id} is not {it}" for id, it in self.states.items() if bottle.prescription(id).state != it
            ]
            self.faults += [f"{problem.path}: {problem.message}" for problem in bottle.search().problems]
        if len(pills) != len(self.expected) + list(self.states.values()).count("closed"):
            self.faults.append("The pills are not those stored, and one summary for each closing.")
        blobs = re.findall(r"^(\w+) .*p\w{10}\.md$", git(clone, "rev-list", "--objects", "--all"), re.MULTILINE)
        if git(clone, "cat-file", "--batch", feed="\n".join(blobs).encode()).count(" End.") != len(blobs):
            self.faults.append("A commit holds half a pill.")


async def run(writes: int, seed: int, file_locks: bool) -> Run:
    with scratch() as folder:
        (project := folder / "shop").mkdir()
        git(project, "init", "--quiet", "--initial-branch=main")
        trial = Run(project, seed)
        commit_all(project)
        if file_locks:
            os.environ.update(refuse_folder_locks(folder))
        trouble = asyncio.gather(trial.commit(), trial.damage())
        everyone = asyncio.Barrier(8)
        try:
            await asyncio.gather(*(trial.write(number, writes // 8, everyone) for number in range(8)))
        finally:
            trial.writing = False
            await trouble
        trial.verify()
    return trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--writes", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--file-locks", action="store_true", help="lock as on Windows and NFS")
    trial = asyncio.run(run(**vars(parser.parse_args())))
    print_table(["What", "Count"], [*sorted(trial.counts.items()), ("Slowest write", f"{trial.slowest:.1f} s")])
    print(*trial.faults, f"{len(trial.faults)} faults", sep="\n")
    sys.exit(bool(trial.faults))


if __name__ == "__main__":
    main()
