"""The state of a bottle, of the capsules and of the model, and each fault with its fix."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pillbox.core import registry
from pillbox.core.bottle import Bottle
from pillbox.core.capsules import Capsules
from pillbox.core.covered import Member
from pillbox.core.prescriptions import is_elsewhere
from pillbox.core.store import Store
from pillbox.errors import PillboxError
from pillbox.files import location, names
from pillbox.git import health
from pillbox.git.runner import NoGit
from pillbox.index import counts, files
from pillbox.index.filters import Filters
from pillbox.index.prescriptions import in_folders, undeclared_folders
from pillbox.model import Fault, Problem
from pillbox.operations import check
from pillbox.search.semantic import models

_MOST_PROBLEMS = 10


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
        cache_path=Path(cache.current() or cache.folder / "index.db"),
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
    if location.model_stamp(store.home) is None:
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
    what, stop, fix = message.partition(". ")
    return Fault(place + what + stop.strip(), fix or "Correct the file.")


def _git_faults(bottle: Bottle) -> tuple[list[Fault], bool]:
    """Also whether git can be asked anything here."""
    if (repository := bottle.repository()) is None:
        return [
            Fault("The project is not in git, so no pill is shared.", f"Run `git init` in {bottle.directory}.")
        ], False
    if isinstance(failure := health.failure(repository), NoGit):
        return [Fault("`git` is not on PATH, so pills have no labels.", "Install git, and put it on PATH.")], False
    if failure:
        return [_git_fails(failure)], False
    if version := health.outdated_version(repository.git):
        needed = ".".join(map(str, health.OLDEST))
        return [Fault(f"Git {version} is too old, so `pillbox commit` fails.", f"Install git {needed} or later.")], True
    return [], True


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
