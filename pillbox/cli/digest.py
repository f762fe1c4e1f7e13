"""`pillbox digest`."""

import click

from pillbox.cli import output, session
from pillbox.errors import PillboxError
from pillbox.render.replies import counted, problem_line, some
from pillbox.setup import digest as digests
from pillbox.setup.digest import Outcome

_SENTENCES = {
    "written": "Wrote the digest into {path}: {count}.",
    "current": "The digest in {path} is up to date: {count}.",
    "stale": "The digest in {path} is stale. Run `pillbox digest`.",
    "missing": "{path} has no digest. Run `pillbox digest`.",
    "not needed": "{path} needs no digest: no pill is pinned, or holds a command or an edit.",
}


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the digest is stale or missing.")
@session.common
def digest(check: bool) -> None:
    """Copy the rules into AGENTS.md, for agents that have no Pillbox.

    The rules are the live pills that are pinned, or hold a command or an edit. They go in a marked section of up
    to 8 kB.
    Each nested bottle's go in the AGENTS.md beside it.

    \b
    Example:
      pillbox digest
    """
    covered = session.covered()
    outcomes, failures = [], [problem_line(problem) for problem in covered.failures]
    for member in covered.members:
        try:
            outcomes.append(digests.compare(member) if check else digests.write(member))
        except PillboxError as error:
            failures.append(str(error))
    output.emit({"digests": list(map(_data, outcomes)), "failures": failures}, "\n".join(map(_text, outcomes)))
    output.note([*(warning for outcome in outcomes for warning in outcome.warnings), *failures])
    if failures or any(outcome.state in ("stale", "missing") for outcome in outcomes):
        raise click.exceptions.Exit(1)


def _text(outcome: Outcome) -> str:
    text = _SENTENCES[outcome.state].format(path=outcome.path, count=counted(len(outcome.digest.included), "pill"))
    if left_out := outcome.digest.left_out:
        text += f"\nLeft out for lack of room: {some(left_out)}. Shorten or unpin some pills."
    return text


def _data(outcome: Outcome) -> dict[str, object]:
    included, left_out = outcome.digest.included, outcome.digest.left_out
    return {"path": outcome.path, "state": outcome.state, "included": included, "left_out": left_out}
