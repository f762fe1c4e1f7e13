"""How often the hook shows the right pill, and how often it speaks when it should not.

Each PROJECT is a folder with `pills.jsonl` ({title, content, compound, files}) and `prompts.jsonl` ({prompt,
expected}), where `expected` lists titles and may be empty. It may also have `failures.jsonl` ({output, expected}),
and `when.json`, which gives the phrases for the key `when` by each pill's `n`.
BUGS is a retrieval set whose queries are reports of its own corpus. Each whole report is a prompt that should bring
its duplicate, while the texts of ISSUES ({text}), which are about other projects, should bring nothing.
"""

import argparse
import json
import os
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import harness
from pillbox import Bottle
from pillbox.recall.hook import answer

_conversations = count()


class Case(NamedTuple):
    """`expected` has titles. With none, the hook should stay silent."""

    payload: dict[str, Any]
    expected: list[str]


class Trial(NamedTuple):
    name: str
    project: Path
    titles: dict[str, str]
    cases: list[Case]


def prompt(text: str, expected: list[str]) -> Case:
    return Case({"hook_event_name": "UserPromptSubmit", "prompt": text}, expected)


def failure(output: str, expected: list[str]) -> Case:
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": f"Exit code 1\n{output}"}
    return Case({"hook_event_name": "PostToolUseFailure", **call}, expected)


def make_bottle(project: Path, records: list[dict[str, Any]]) -> dict[str, str]:
    """Returns each pill's title, by id."""
    project.mkdir()
    with Bottle.create(project) as bottle:
        work = bottle.open_prescription("Work").id
        fields = ("compound", "files", "when")
        saved = [
            bottle.store(work, it["title"][:255], it["content"], **{key: it[key] for key in fields if key in it})
            for it in records
        ]
    return {each.pill.id: record["title"] for each, record in zip(saved, records, strict=True)}


def project_trials(folder: Path, scratch: Path, *, with_when: bool) -> Iterator[Trial]:
    project = scratch / folder.name
    pills = harness.json_lines(folder / "pills.jsonl")
    if with_when and (folder / "when.json").exists():
        phrases = json.loads((folder / "when.json").read_text(encoding="utf-8"))
        pills = [pill | {"when": phrases.get(str(pill["n"]), [])} for pill in pills]
    titles = make_bottle(project, pills)
    cases = [prompt(it["prompt"], it["expected"]) for it in harness.json_lines(folder / "prompts.jsonl")]
    yield Trial(f"{folder.name}: prompts", project, titles, cases)
    if (folder / "failures.jsonl").exists():
        cases = [failure(it["output"], it["expected"]) for it in harness.json_lines(folder / "failures.jsonl")]
        yield Trial(f"{folder.name}: failed commands", project, titles, cases)


def report_trials(bugs: Path, issues: Path, scratch: Path) -> Iterator[Trial]:
    reports = {record["id"]: record for record in harness.json_lines(bugs / "corpus.jsonl")}
    queries = harness.json_lines(bugs / "queries.jsonl")
    for group in sorted({record["group"] for record in reports.values()}):
        titles = make_bottle(scratch / group, [record for record in reports.values() if record["group"] == group])
        cases = [prompt(issue["text"], []) for issue in harness.json_lines(issues)]
        for query in (query for query in queries if query["group"] == group):
            report = reports[query["id"].replace("/q", "/")]
            duplicates = [reports[id]["title"] for id in query["relevant"]]
            cases.append(prompt(f"{report['title']}\n\n{report['content']}", duplicates))
        yield Trial("whole bug reports", scratch / group, titles, cases)


def shown(trial: Trial, case: Case) -> tuple[list[str], int]:
    """The titles that the hook shows in a new conversation, and how many characters it adds."""
    payload = {"session_id": f"c{next(_conversations)}", "cwd": str(trial.project), **case.payload}
    printed = answer("claude-code", "", json.dumps(payload).encode(), os.environ)
    text = json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""
    return [trial.titles[id] for id in re.findall(r"^\[(\w+)\] ", text, re.MULTILINE)], len(text)


def measure(trials: list[Trial], method: str) -> Iterator[list[object]]:
    for name in dict.fromkeys(trial.name for trial in trials):
        results = [(case, *shown(trial, case)) for trial in trials if trial.name == name for case in trial.cases]
        found = [bool({*case.expected} & {*titles}) for case, titles, _ in results if case.expected]
        unwanted = [bool(titles) for case, titles, _ in results if not case.expected]
        sizes = [size for _, _, size in results]
        yield [name, method, f"{sum(found)} of {len(found)}", f"{sum(unwanted)} of {len(unwanted)}", max(sizes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="+", type=lambda path: Path(path).resolve(), metavar="PROJECT")
    parser.add_argument("--reports", nargs=2, type=lambda path: Path(path).resolve(), metavar=("BUGS", "ISSUES"))
    parser.add_argument("--model", metavar="SOURCE", help="also measure with this model")
    parser.add_argument("--no-when", dest="when", action="store_false", help="leave out the phrases of when.json")
    options = parser.parse_args()
    with harness.scratch() as scratch:
        trials = [
            trial for folder in options.projects for trial in project_trials(folder, scratch, with_when=options.when)
        ]
        if options.reports:
            trials += report_trials(*options.reports, scratch)
        rows = list(measure(trials, "keywords"))
        if options.model:
            harness.pillbox(Path.cwd(), "model", "download", options.model)
            for project in {trial.project for trial in trials}:
                harness.pillbox(project, "reindex")
            rows += measure([trial for trial in trials if "failed" not in trial.name], "with the model")
    harness.print_table(["Set", "Method", "Right pill shown", "Spoke when it should not", "Most characters"], rows)


if __name__ == "__main__":
    main()
