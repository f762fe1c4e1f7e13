import re
from pathlib import Path

import yaml

WORKFLOW = (Path(__file__).parent.parent / "examples/pillbox-workflow.yml").read_text()


def test_it_needs_nothing_that_a_pull_request_from_a_fork_lacks():
    assert not re.search(r"\b(vars|secrets)\.\w|pull_request_target", WORKFLOW)
    workflow = yaml.safe_load(WORKFLOW)
    assert workflow["permissions"] == {"contents": "read"}
