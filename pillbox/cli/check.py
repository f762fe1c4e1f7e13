"""`pillbox check`."""

import click

from pillbox.cli import output, session
from pillbox.model import Problem
from pillbox.render import replies
from pillbox.review import check as checking
from pillbox.review import nested


@click.command()
@click.option("--fix", is_flag=True, help="Convert UTF-16 to UTF-8. Write missing ids, titles and compounds.")
@click.option("--encoding", metavar="NAME", help="For --fix: the encoding of unreadable files, such as windows-1252.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--format", "form", type=click.Choice(["text", "github"]), default="text", help="github: annotations.")
@click.option("--capsules", is_flag=True, help="Check your capsules instead of the bottle.")
@click.option(
    "--drift", is_flag=True, help="Also fail if this branch changes the code of a pill and does not confirm it."
)
@click.option("--base", metavar="REF", help="What --drift compares with. Default: the default branch.")
@session.common
def check(
    fix: bool, encoding: str | None, strict: bool, form: str, capsules: bool, drift: bool, base: str | None
) -> None:
    """Report what is wrong, by file and line. Exits 1 on errors.

    It covers the bottles that are nested in this project too.

    \b
    Examples:
      pillbox check
      pillbox check --strict --format github
      pillbox check --fix --encoding windows-1252
    """
    if drift and capsules:
        raise click.UsageError("Capsules cite no code, so they cannot drift. Leave out --drift or --capsules.")
    if base and not drift:
        raise click.UsageError("--base is for --drift. Add that, or leave it out.")
    if encoding is not None and not fix:
        raise click.UsageError("--encoding is for --fix. Add that, or leave it out.")
    prefix = ""
    if capsules:
        fixed = checking.fix(session.capsules(), encoding) if fix else checking.Fixed()
        problems = checking.check(session.capsules())
    else:
        covered = session.covered()
        fixed = nested.fix(covered, encoding) if fix else checking.Fixed()
        problems = nested.check(covered, drift=drift, base=base)
        prefix = covered.prefix_in_repository()
    output.note(f"Wrote {replies.inline(path)}" for path in fixed.written)
    output.note(f"Left alone: {replies.problem_line(problem)}" for problem in fixed.left_alone)
    errors = sum(problem.severity == "error" for problem in problems)
    if form == "github":
        lines = [_annotation(problem, prefix) for problem in problems]
    else:
        lines = [
            f"{replies.inline(it.path, 1000)}:{it.line}: {it.severity}: {replies.inline(it.message, 1000)}"
            for it in problems
        ]
    tally = f"{replies.counted(errors, 'error')}, {replies.counted(len(problems) - errors, 'warning')}."
    output.emit(problems, "\n".join([*lines, tally if problems else "No problems."]))
    if errors or (strict and problems):
        raise click.exceptions.Exit(1)


def _annotation(problem: Problem, prefix: str) -> str:
    """A GitHub Actions workflow command. Its paths are from the repository's root."""
    escapes = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
    path = (prefix + problem.path).translate(escapes | {ord(":"): "%3A", ord(","): "%2C"})
    return f"::{problem.severity} file={path},line={problem.line},title=Pillbox::{problem.message.translate(escapes)}"
