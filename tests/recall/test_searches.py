import subprocess

import pytest

from pillbox.recall.clients import parse

FILES = {"src/a-1-b.py": "import os\ntotal = 1\n\ndef f():\n    return total\n", "src/c.py": "x = 0\ny = total\n"}
BOTH = {"src/a-1-b.py": {2, 5}, "src/c.py": {2}}


@pytest.fixture
def folder(project):
    for path, text in FILES.items():
        project.write(path, text)
    project.commit()
    return project.path


def printed(folder, client, tool, arguments, response):
    name = "AfterTool" if client == "gemini" else "PostToolUse"
    call = {"tool_name": tool, "tool_input": arguments, "tool_response": response}
    event = parse(client, name, {"session_id": "s", "cwd": str(folder), **call}, {})
    searched = [touch for touch in event.touches if touch.printed is not None] if event else []
    return {touch.path: touch.printed_numbers(FILES[touch.path].split("\n")) for touch in searched}


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("grep -rn total .  --include '*.py'", BOTH),
        ("grep -r total src", BOTH),
        ("cd src && grep -n total *.py", BOTH),
        ("git grep -n total", BOTH),
        ("git grep -n --heading total", BOTH),
        ("grep -h total src/a-1-b.py src/c.py", BOTH),
        ("grep -Hn -B1 return src/a-1-b.py", {"src/a-1-b.py": {4, 5}}),
        ("grep -no total src/a-1-b.py | head -1", {"src/a-1-b.py": {2}}),
        ("cat src/c.py | grep total; echo 1:other", {"src/c.py": {2}}),
        ("grep -c total src/c.py", {"src/c.py": set()}),
        ("grep -rl total src", {}),
    ],
)
def test_a_grep_tells_the_lines_that_it_printed(folder, command, lines):
    output = subprocess.run(["sh", "-c", command], cwd=folder, capture_output=True, text=True, check=True).stdout
    assert printed(folder, "claude-code", "Bash", {"command": command}, {"stdout": output}) == lines


@pytest.mark.parametrize(
    ("client", "tool", "arguments", "response"),
    [
        ("claude-code", "Grep", {}, {"mode": "content", "content": "src/c.py:2:y = total"}),
        ("claude-code", "Grep", {"path": "src/c.py"}, {"mode": "content", "content": "2:y = total"}),
        ("claude-code", "Grep", {}, {"output": "Found 1 matches\nsrc/c.py:\n  Line 2: y = total"}),
        ("gemini", "grep_search", {"dir_path": "src"}, {"llmContent": "Found 1:\n---\nFile: c.py\nL2: y = total\n---"}),
    ],
)
def test_a_search_tool_tells_them_too(folder, client, tool, arguments, response):
    assert printed(folder, client, tool, {"pattern": "total", **arguments}, response) == {"src/c.py": {2}}
