"""`pillbox status` as text and as JSON."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.model import Fault, Problem
from pillbox.operations.status import BottleStatus, CapsulesStatus, ModelStatus, fault_from
from pillbox.render.replies import counted, inline

# Outside a bottle its keys are null, so that the JSON has one shape.
_BOTTLE_KEYS = ("name", "directory", "pills", "superseded", "discarded", "prescriptions", "uncommitted", "cache")
_MODEL_OFF = {
    "turned off": "off, by PILLBOX_SEMANTIC",
    "no model": "off, with no model (`pillbox model download` installs one)",
    "no extra": "off, with no `semantic` extra",
    "broken": "off, so search is by keywords",
}


class Report:
    def __init__(self) -> None:
        self._lines: list[tuple[str, str]] = []
        self._data: dict[str, object] = dict.fromkeys(_BOTTLE_KEYS)
        self._problems: list[Problem] = []
        self._nested: list[dict[str, object]] = []
        self._faults: list[Fault] = []

    def add(self, label: str, text: str, faults: Iterable[Fault] = (), /, **data: object) -> None:
        """One line, the faults behind it, and its part of the JSON."""
        self._lines.append((label, text))
        # When git fails, every bottle of the repository has the same fault.
        self._faults += [fault for fault in faults if fault not in self._faults]
        self._data |= data

    def add_failure(self, label: str, error: PillboxError, /, **data: object) -> None:
        self.add(label, "cannot be opened", [fault_from(str(error))], **data)

    def add_bottle(self, status: BottleStatus) -> None:
        place = f"{status.name}, in {status.directory}"
        self.add("Bottle", place, status.faults, name=status.name, directory=status.directory)
        pills = {state: status.pills[state] for state in ("live", "superseded", "discarded")}
        self.add("Pills", _tally(pills), pills=pills.pop("live"), **pills)
        states = {state: status.prescriptions[state] for state in ("open", "closed", "discarded")}
        in_words = dict(states)
        if elsewhere := status.prescriptions_elsewhere:
            in_words |= {"closed": states["closed"] - elsewhere, "not on this branch": elsewhere}
        self.add("Prescriptions", _tally(in_words), prescriptions=states)
        self.add("Uncommitted", _uncommitted(status), uncommitted=status.uncommitted)
        place = "in memory" if status.cache_in_memory else f"on disk, {status.cache_path}"
        self.add("Cache", place, cache={"in_memory": status.cache_in_memory, "path": status.cache_path})
        self._problems += [*status.errors, *status.warnings]
        self.add("Problems", _problems(status))

    def add_nested(self, prefix: str, status: BottleStatus) -> None:
        self._problems += [*status.errors, *status.warnings]
        pills = status.pills["live"]
        self._nested.append(
            {"name": status.name, "directory": status.directory, "pills": pills, "uncommitted": status.uncommitted}
        )
        uncommitted = _uncommitted(status, f"pillbox commit --bottle {status.name}")
        facts = f"{counted(pills, 'pill')}; uncommitted: {uncommitted}; problems: {_problems(status)}"
        self.add("Nested bottle", f"{status.name}, in {prefix}: {facts}", status.faults)

    def add_nested_failure(self, problem: Problem) -> None:
        self._problems.append(problem)
        self.add(
            "Nested bottle", f"{problem.path} cannot be opened", [fault_from(problem.message, f"{problem.path}: ")]
        )

    def add_capsules(self, status: CapsulesStatus, home: Path) -> None:
        text = f"{status.count:,} ({status.pinned:,} pinned), in {home}"
        self.add("Capsules", text, status.faults, home=home, capsules=status.count)

    def add_model(self, status: ModelStatus) -> None:
        text = _MODEL_OFF.get(status.state, f"on, with {status.name}")
        if status.missing:
            text += f"; {status.missing:,} still to embed (a server does it, or `pillbox reindex`)"
        self.add("Semantic", text, status.faults, semantic={"on": status.state == "on", "missing": status.missing})

    def data(self) -> dict[str, object]:
        return self._data | {"problems": self._problems, "nested": self._nested, "faults": self._faults}

    def text(self) -> str:
        width = max(len(label) for label, _ in self._lines) + 2
        lines = [f"{label}:".ljust(width) + inline(text, 1000) for label, text in self._lines]
        lines += ["", f"{counted(len(self._faults), 'fault')}:" if self._faults else "No faults."]
        for fault in self._faults:
            lines += [f"- {inline(fault.message, 1000)}", f"  Fix: {inline(fault.fix, 1000)}"]
        return "\n".join(lines)


def _problems(status: BottleStatus) -> str:
    tally = f"{counted(len(status.errors), 'error')}, {counted(len(status.warnings), 'warning')}"
    return f"{tally} (`pillbox check` lists them)" if status.errors or status.warnings else "none"


def _uncommitted(status: BottleStatus, command: str = "pillbox commit") -> str:
    if status.uncommitted is None:
        return "unknown" if status.in_git else "not in git"
    if not status.uncommitted:
        return "nothing"
    pills = status.uncommitted_pills
    kinds = ((pills, "pill"), (len(status.uncommitted) - pills, "other file" if pills else "file"))
    return " and ".join(counted(count, noun) for count, noun in kinds if count) + f" (`{command}` commits them)"


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in counts.items() if count) or "0"
