"""The state of a bottle, of the capsules and of the model, and each fault with its fix."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pillbox.errors import Message, PillboxError
from pillbox.format import names, paths
from pillbox.git.repository import why_git_fails, why_git_is_too_old
from pillbox.git.runner import NoGit
from pillbox.index import counts, files
from pillbox.index.filters import Filters
from pillbox.index.prescriptions import in_folders, undeclared_folders
from pillbox.model import Fault, Problem
from pillbox.render.replies import counted, inline
from pillbox.review import check
from pillbox.search.semantic import models
from pillbox.store import registry
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules
from pillbox.store.monorepo import Member
from pillbox.store.prescriptions import is_elsewhere
from pillbox.store.store import Store

_MOST_PROBLEMS = 10
_ABOUT_A_PATH = "{path}: {reason}"

# Outside a bottle its keys are null, so that the JSON has one shape.
_BOTTLE_KEYS = ("name", "directory", "pills", "superseded", "discarded", "prescriptions", "uncommitted", "cache")
_MODEL_OFF = {
    "turned off": "off, by PILLBOX_SEMANTIC",
    "no model": "off, with no model (`pillbox model download` installs one)",
    "no extra": "off, with no `semantic` extra",
    "broken": "off, so search is by keywords",
}


@dataclass(frozen=True, kw_only=True)
class BottleStatus:
    """`pills` and `prescriptions` are counts by state. `uncommitted` is None where git cannot say."""

    name: str
    directory: Path
    pills: Counter[str]
    prescriptions: Counter[str]
    # Those among the closed ones that are only not on this branch.
    prescriptions_elsewhere: int
    in_git: bool
    uncommitted: list[str] | None
    uncommitted_pills: int
    cache_in_memory: bool
    cache_path: Path
    errors: list[Problem]
    warnings: list[Problem]
    faults: list[Fault]


@dataclass(frozen=True, kw_only=True)
class CapsulesStatus:
    count: int
    pinned: int
    faults: list[Fault]


@dataclass(frozen=True)
class ModelStatus:
    """`missing` texts are still to be embedded, and the model has `failed` on others."""

    state: Literal["on", "turned off", "no extra", "no model", "broken"]
    name: str = ""
    missing: int | None = None
    failed: int = 0
    faults: list[Fault] = field(default_factory=list)


def of_bottle(bottle: Bottle, prefix: str = "") -> BottleStatus:
    """For a nested bottle, `prefix` leads to its project from the top, and the paths are from there."""
    faults, git_works = _git_faults(bottle)
    with bottle.snapshot() as view:
        pills, prescriptions = counts.pill_states(view.index), counts.prescription_states(view.index)
        elsewhere = sum(is_elsewhere(bottle, it) for it in in_folders(view.index, undeclared_folders(view.index)))
        uncommitted = view.uncommitted() if git_works else None
        if view.git_failure:
            uncommitted, faults = None, [*faults, _git_fails(view.git_failure)]
        unreadable = {problem.path for problem in files.unreadable(view.index)}
        errors, warnings = list(files.problems(view.index)), files.warnings(view.index)
    errors = (check.ignored(bottle) if git_works else []) + errors
    from_the_top = Member(bottle, prefix).from_the_top
    errors, warnings = list(map(from_the_top, errors)), list(map(from_the_top, warnings))
    cache = bottle.folder.cache
    return BottleStatus(
        name=registry.remember(bottle.home, bottle.directory),
        directory=bottle.directory,
        pills=pills,
        prescriptions=prescriptions,
        prescriptions_elsewhere=elsewhere,
        in_git=bottle.repository() is not None,
        uncommitted=uncommitted and [prefix + path for path in uncommitted],
        uncommitted_pills=sum(names.kind_of(path) == "pill" and path not in unreadable for path in uncommitted or ()),
        cache_in_memory=cache.in_memory,
        cache_path=Path(cache.current() or cache.folder),
        errors=errors,
        warnings=warnings,
        faults=[*faults, *_cache_faults(bottle), *_file_faults(errors, "pillbox check")],
    )


def of_capsules(capsules: Capsules) -> CapsulesStatus:
    with capsules.snapshot() as view:
        return CapsulesStatus(
            count=counts.pills(view.index, Filters()),
            pinned=counts.pills(view.index, Filters(pinned=True)),
            faults=[*_cache_faults(capsules), *_file_faults(files.problems(view.index), "pillbox check --capsules")],
        )


def of_model(store: Store) -> ModelStatus:
    if not store.semantic.enabled:
        return ModelStatus("turned off")
    if paths.model_stamp(store.home) is None:
        return ModelStatus("no model" if models.has_extra() else "no extra")
    if not models.has_extra():
        return ModelStatus("broken", faults=[Fault("A model is installed, but cannot be run.", models.INSTALL)])
    coverage = store.semantic.coverage()
    if coverage is None:
        fault = Fault(f"The model does not load: {store.semantic.fault}", "Run `pillbox model download` again.")
        return ModelStatus("broken", faults=[fault])
    faults = []
    if coverage.failed:
        message = f"The model failed on {coverage.failed:,} of the texts, so only their words find them."
        faults.append(Fault(message, "Run `pillbox reindex`, which tries them again and names them."))
    return ModelStatus("on", models.describe(store.home).name, coverage.missing, coverage.failed, faults)


def fault_from(message: str, place: str = "") -> Fault:
    """Our messages say what is wrong in their first sentence, and what to do in the rest."""
    whole = Message(message)
    if whole.template == _ABOUT_A_PATH and isinstance(reason := whole.arguments["reason"], str):
        return fault_from(reason, f"{place}{whole.arguments['path']}: ")
    what, stop, fix = (Message(part, **whole.arguments) for part in whole.template.partition(". "))
    return Fault(place + what + stop.strip(), fix or "Correct the file.")


def _git_faults(bottle: Bottle) -> tuple[list[Fault], bool]:
    """Also whether git can be asked anything here."""
    if (repository := bottle.repository()) is None:
        return [
            Fault("The project is not in git, so no pill is shared.", f"Run `git init` in {bottle.directory}.")
        ], False
    if isinstance(failure := why_git_fails(repository), NoGit):
        return [Fault("`git` is not on PATH, so pills have no labels.", "Install git, and put it on PATH.")], False
    if failure:
        return [_git_fails(failure)], False
    faults = [fault_from(too_old.message)] if (too_old := why_git_is_too_old(repository)) else []
    head, default = repository.tips()
    if head and not default and not repository.has_only_its_own_branch():
        message = "Pillbox cannot tell which branch is the default, so no pill is labelled `unmerged`."
        fix = "Fetch it and run `git remote set-head origin --auto`. With no remote, name it main, master or trunk."
        faults.append(Fault(message, fix))
    return faults, True


def _git_fails(error: PillboxError) -> Fault:
    return Fault("Git fails here, so pills have no labels, and drift is unknown.", " ".join(error.message.split()))


def _cache_faults(store: Store) -> list[Fault]:
    cache = store.folder.cache
    message = f"The {store.noun}s' index cannot be kept on disk, so every command rebuilds it."
    return [Fault(message, f"Make {cache.folder} a writable folder, with free space.")] if cache.in_memory else []


def _file_faults(problems: Sequence[Problem], command: str) -> list[Fault]:
    faults = [fault_from(each.message, f"{each.path}:{each.line}: ") for each in problems[:_MOST_PROBLEMS]]
    if (rest := len(problems) - _MOST_PROBLEMS) > 0:
        faults.append(Fault(f"{rest:,} more problem{'s' if rest > 1 else ''}.", f"Run `{command}` to see them."))
    return faults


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
        self.add(label, "cannot be opened", [fault_from(error.message, f"{error.code}: ")], **data)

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
        lines = [(label and f"{label}:").ljust(width) + inline(text, 1000) for label, text in self._lines]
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
