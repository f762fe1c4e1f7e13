"""Kills a writer with SIGKILL in every kind of write, and looks at what the next process finds.

    python -m benchmarks.crashes [--kills 500] [--seed 1]

Each command first runs undisturbed, which gives the state before it and the state after. It then runs
again and again from the same start, and is killed: by turns at a random time, and just before a random
one of its changes to the disk. Needs `fork`.
"""

import argparse
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import chdir, closing, suppress
from dataclasses import dataclass
from itertools import count, cycle
from pathlib import Path

from click.testing import CliRunner

from benchmarks.harness import commit_all, git, print_table, scratch
from pillbox import PillboxError
from pillbox.cli import cli
from pillbox.review.check import check
from pillbox.store import prescriptions, registry
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules

State = dict[str, object]

_CHANGES = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "subprocess.Popen"}
# Two commands write a second file, and the state between the two is harmless: an import's prescription
# is open until the import is repeated, and a revised pill keeps its `files changed` until it is confirmed.
_IMPORT_OPEN = {"prescription Import docs": ["open"]}
_STILL_LABELLED = {"drift of pill A": ("app.py",)}


def _text(word: str, lines: int = 600) -> str:
    return "\n".join(f"{word} line {number} of {lines}" for number in range(lines))


def _prepare(world: Path) -> dict[str, list[str]]:
    """A project and a home store with something for every command to change. Returns the commands."""
    project, home, remote = world / "shop", world / "home", world / "remote.git"
    for folder in (project / "docs", world / "new", world / "known"):
        folder.mkdir(parents=True)
    git(project, "init", "--quiet", "--template=", "--initial-branch=main")
    git(world, "init", "--quiet", "--template=", "--bare", "--initial-branch=main", remote)
    (project / "app.py").write_text("1")
    (project / "AGENTS.md").write_text(_text("Ours", 50))
    for number in range(4):
        (project / f"docs/note-{number}.md").write_text(f"# Imported {number}\n\n{_text('imported', 50)}")
    with closing(Capsules(world / "laptop")) as laptop:
        for number in range(3):
            laptop.store(f"From the laptop {number}", _text("laptop", 50))
    _run(world, ["capsule", "sync", str(remote)], home="laptop")
    Bottle.create(world / "known", home=home).close()
    with closing(Bottle.create(project, home=home)) as bottle, closing(Capsules(home)) as capsules:
        work, dropped = (bottle.open_prescription(title).prescription.id for title in ("Work", "Dropped"))
        pill, hidden = (bottle.store(work, title, _text(title), files=["app.py"]).pill.id for title in ("A", "B"))
        with_dropped, _ = (bottle.store(dropped, title, _text(title, 50)).pill.id for title in ("C", "D"))
        bottle.discard(hidden)
        prescriptions.discard(bottle, dropped)
        capsule, gone = (capsules.store(title, _text(title)).pill.id for title in ("Mine", "Old"))
        capsules.discard(gone)
    (project / ".pillbox/notes").mkdir()
    (project / ".pillbox/notes/by-hand.md").write_text(_text("By hand", 50))
    commit_all(project)
    (project / "app.py").write_text("2")
    commit_all(project)
    for place in (project, world / "known"):
        registry.remember(home, place)
    new = _text("new", 3000)
    return {
        "init": ["init", str(world / "new")],
        "prescription open": ["prescription", "open", "Fresh"],
        "prescription close": ["prescription", "close", work, "--summary", new],
        "prescription discard": ["prescription", "discard", work],
        "prescription restore": ["prescription", "restore", dropped],
        "prescription purge": ["prescription", "purge", dropped, "--yes"],
        "pill store": ["pill", "store", work, "Fresh", new, "--supersedes", pill],
        "pill edit": ["pill", "edit", pill, "--content", new, "--compound", "decision"],
        "pill confirm": ["pill", "confirm", pill],
        "pill discard": ["pill", "discard", pill],
        "pill restore": ["pill", "restore", hidden],
        "pill restore, from a discarded prescription": ["pill", "restore", with_dropped],
        "pill purge": ["pill", "purge", pill, "--yes"],
        "capsule store": ["capsule", "store", "Fresh", new],
        "capsule edit": ["capsule", "edit", capsule, "--content", new],
        "capsule discard": ["capsule", "discard", capsule],
        "capsule restore": ["capsule", "restore", gone],
        "capsule purge": ["capsule", "purge", capsule, "--yes"],
        "capsule sync": ["capsule", "sync", str(remote)],
        "import": ["import", "docs"],
        "check --fix": ["check", "--fix"],
        "setup": ["setup", "cursor"],
        "bottle forget": ["bottle", "forget", "known"],
        "reindex": ["reindex"],
    }


def _run(world: Path, command: Sequence[str], home: str = "home") -> None:
    with chdir(world / "shop"):
        done = CliRunner().invoke(cli, command, env={"PILLBOX_HOME": str(world / home)})
    if done.exit_code:
        raise RuntimeError(done.output or repr(done.exception))


def _observe(world: Path) -> State:
    """All that a new process is told, by title, since ids differ from run to run."""
    state: State = {f"known bottle {name}": place for name, place in registry.known(world / "home").items()}
    with closing(Bottle(world / "shop", home=world / "home")) as bottle, closing(Capsules(world / "home")) as capsules:
        for noun, store in (("pill", bottle), ("capsule", capsules)):
            for pill in (hit.pill for hit in store.search(state="all", limit=100).hits):
                state.setdefault(f"{noun} {pill.title}", []).append((pill.content, pill.compound, pill.state))
                state[f"drift of {noun} {pill.title}"] = pill.files_changed
            for problem in check(store):
                state[f"{problem.severity} {problem.path}: {problem.message}"] = True
        with bottle.snapshot() as view:
            works = view.prescriptions("all", 100)[0]
        for work in works:
            state.setdefault(f"prescription {work.title}", []).append(work.state)
    with suppress(PillboxError), closing(Bottle(world / "new", home=world / "home")) as new:
        state["new bottle"] = {path.name: path.read_bytes() for path in new.directory.glob(".pillbox/*[!p]")}
    for name in ("AGENTS.md", ".cursor/mcp.json"):
        with suppress(FileNotFoundError):
            state[name] = (world / "shop" / name).read_bytes()
    return state


@dataclass(frozen=True)
class Ending:
    acknowledged: bool
    seconds: float
    steps: int


def _write(world: Path, command: Sequence[str], *, after: float | None = None, at_step: int = 0) -> Ending:
    """Run the command in a child, which dies `after` some seconds, `at_step`, or as soon as it has answered."""
    reader, writer = os.pipe()
    started = time.perf_counter()
    if (child := os.fork()) == 0:
        steps = count(1)

        def on_event(event: str, details: tuple[object, ...]) -> None:
            changes = event in _CHANGES and (event != "open" or details[2] & (os.O_WRONLY | os.O_RDWR))
            if changes and next(steps) == at_step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(on_event)
            _run(world, command)
            os.write(writer, str(next(steps) - 1).encode())
            os.kill(os.getpid(), signal.SIGKILL)
        finally:
            os._exit(1)
    os.close(writer)
    if after is not None:
        time.sleep(after)
        os.kill(child, signal.SIGKILL)
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        raise RuntimeError(f"`{' '.join(command[:2])}` failed before it was killed")
    with open(reader, "rb") as pipe:
        answer = pipe.read()
    return Ending(bool(answer), time.perf_counter() - started, int(answer or 0))


def _reset(world: Path) -> None:
    # Moved, not deleted: a killed writer's git may still be at work in it.
    world.rename(spent := world.with_name(f"spent-{time.monotonic_ns()}"))
    shutil.rmtree(spent, ignore_errors=True)
    shutil.copytree(world.with_name("start"), world)
    with closing(Bottle(world / "shop", home=world / "home")) as bottle, closing(Capsules(world / "home")) as capsules:
        bottle.search()
        capsules.search()


def _strays(found: State, *allowed: State) -> list[str]:
    keys = {key for state in (found, *allowed) for key in state}
    return sorted(key for key in keys if all(found.get(key) != state.get(key) for state in allowed))


def _judge(world: Path, command: Sequence[str], ending: Ending, before: State, after: State) -> list[str]:
    found = _observe(world)
    if ending.acknowledged:
        return [f"acknowledged, but not there: {key}" for key in _strays(found, after)]
    # A write of several files may stop at a state that `check` remarks on, as long as it is no error.
    strays = _strays(found, before, after, after | _IMPORT_OPEN)
    faults = [f"neither old nor new: {key}" for key in strays if not key.startswith("warning")]
    if found != after:
        try:
            _run(world, command)
        except RuntimeError as error:
            return [*faults, f"the command failed when it was repeated: {error}"]
        strays = _strays(_observe(world), after, after | (_STILL_LABELLED if command[1:2] == ["edit"] else {}))
        faults += [f"wrong after the command was repeated: {key}" for key in strays]
    return faults


def run(kills: int, seed: int) -> tuple[dict[str, Counter[str]], list[str]]:
    """Go on until `kills` writers have died before answering. Returns the tally for each command, and the faults."""
    chance = random.Random(seed)
    faults: list[str] = []
    with scratch() as folder:
        world = folder / "world"
        commands = _prepare(world)
        shutil.copytree(world, folder / "start")
        before = _observe(world)
        tally: dict[str, Counter[str]] = {name: Counter() for name in commands}
        usual = {}
        for name, command in commands.items():
            # In this process first, so that no child spends its short life importing modules.
            _run(world, command)
            after = _observe(world)
            if after == before and name != "reindex":
                faults.append(f"{name}: changed nothing that this run looks at")
            _reset(world)
            usual[name] = after, (ending := _write(world, command))
            faults += [f"{name}: {fault}" for fault in _judge(world, command, ending, before, after)]
            _reset(world)
        for turn, (name, command) in enumerate(cycle(commands.items())):
            if sum(counts["killed"] for counts in tally.values()) >= kills:
                break
            after, whole = usual[name]
            if turn // len(commands) % 2:
                ending = _write(world, command, after=chance.uniform(0, whole.seconds))
            else:
                ending = _write(world, command, at_step=chance.randint(1, whole.steps))
            tally[name]["acknowledged" if ending.acknowledged else "killed"] += 1
            tally[name]["inside a file"] += any(name.endswith(".tmp") for *_, files in os.walk(world) for name in files)
            faults += [f"{name}: {fault}" for fault in _judge(world, command, ending, before, after)]
            _reset(world)
    return tally, faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    tally, faults = run(**vars(parser.parse_args()))
    rows = [*tally.items(), ("All", sum(tally.values(), Counter[str]()))]
    print_table(
        ["Command", "Killed before it answered", "Of those, while writing a file", "Killed after it answered"],
        ([name, counts["killed"], counts["inside a file"], counts["acknowledged"]] for name, counts in rows),
    )
    print(*faults, f"{len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
