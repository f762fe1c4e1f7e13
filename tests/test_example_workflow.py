import os
import re
import subprocess
from pathlib import Path

import yaml

WORKFLOW = (Path(__file__).parent.parent / "examples/pillbox-workflow.yml").read_text()


def test_it_needs_nothing_that_a_pull_request_from_a_fork_lacks():
    assert not re.search(r"\b(vars|secrets)\.\w|pull_request_target", WORKFLOW)
    workflow = yaml.safe_load(WORKFLOW)
    assert workflow["permissions"] == {"contents": "read"}


def run_steps(clone, gate=""):
    """Whether the steps that call Pillbox pass, and the summary that they write."""
    summary = clone.path.parent / "summary.md"
    variables = os.environ | {"BASE": "main", "GITHUB_STEP_SUMMARY": str(summary)}
    steps = [step.get("run", "") for step in yaml.safe_load(WORKFLOW)["jobs"]["pills"]["steps"]]
    script = "\n".join(step for step in steps if step.startswith("pillbox "))
    done = subprocess.run(["sh", "-ec", f"{script} {gate}"], cwd=clone.path, env=variables, capture_output=True)
    return done.returncode == 0, summary.read_text()


def test_it_reports_an_affected_pill_and_fails_for_it_only_as_a_gate(project):
    project.write("a.py", "LIMIT = 10\n")
    pill = project.store("`LIMIT` is 10", files=["a.py"])
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    project.write("a.py", "LIMIT = 500\n")
    project.commit()
    clone = project.clone("ci")
    passes, summary = run_steps(clone)
    assert passes and pill.id in summary and "+LIMIT = 500" in summary
    assert not run_steps(clone, gate=re.search(r"add: (.*)", WORKFLOW)[1])[0]
    for fault in ("---\ntitle: Never closed\n", f"# Token\n\nghp_{'aB3dE6gH9' * 4}\n"):
        clone.write(".pillbox/notes/fault.md", fault)
        assert not run_steps(clone)[0]
