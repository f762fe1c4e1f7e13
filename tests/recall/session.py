"""A client's side of one conversation: it sends hook events, and gives back the text that its model would get."""

import json
import time

from tests.project import pillbox


class Session:
    """Claude Code and Codex send the same JSON, apart from a command's result."""

    def __init__(self, folder, id="one", client="claude-code", **fields):
        self.folder = folder
        self.client = client
        self.fields = {"session_id": id, "cwd": str(folder), **fields}

    def payload(self, event, **fields):
        return json.dumps({"hook_event_name": event, **self.fields, **fields})

    def reading(self, path, **arguments):
        return self.payload("PostToolUse", tool_name="Read", tool_input={"file_path": str(path), **arguments})

    def send(self, payload, *, may_complain=False):
        done = pillbox(self.folder, "hook", self.client, input=payload)
        # A fault is silent too, and must not pass for having nothing to say.
        assert may_complain or not done.stderr
        return told(done.stdout)

    def start(self, source="startup"):
        return self.send(self.payload("SessionStart", source=source))

    def prompt(self, text):
        return self.send(self.payload("UserPromptSubmit", prompt=text))

    def read(self, path, **arguments):
        return self.send(self.reading(path, **arguments))

    def tool(self, name, response="", **arguments):
        return self.send(self.payload("PostToolUse", tool_name=name, tool_input=arguments, tool_response=response))

    def edit(self, path, old="a", new="b"):
        return self.tool("Edit", file_path=path, old_string=old, new_string=new)

    def shell(self, command, output=""):
        return self.tool("Bash", output if self.client == "codex" else {"stdout": output}, command=command)

    def patch(self, *paths):
        changes = "".join(f"*** Update File: {path}\n@@\n-a\n+b\n" for path in paths)
        return self.tool("apply_patch", command=f"*** Begin Patch\n{changes}*** End Patch\n")

    def fail(self, command, output):
        fields = {"tool_name": "Bash", "tool_input": {"command": command}, "error": f"Exit code 1\n{output}"}
        return self.send(self.payload("PostToolUseFailure", **fields))

    def subagent(self, id):
        return Session(self.folder, client=self.client, **self.fields | {"agent_id": id})


def told(printed):
    if not printed:
        return ""
    reply = json.loads(printed)
    return reply.get("hookSpecificOutput", reply)["additionalContext"]


def write_pill(project, name, title, content="", files=()):
    """By hand, which is quicker for many pills and skips the cleaning of a store."""
    return project.write(f".pillbox/notes/{name}.md", f"---\ntitle: {title}\nfiles: {list(files)}\n---\n{content}\n")


def write_facts(project, count, content=""):
    """The titles of 200 are more than a start has room for."""
    for number in range(count):
        write_pill(project, number, f"Fact {number} about the way that the warehouse exports its stock", content)


def settle():
    """Until then, a file or folder that has just changed is read again whatever its times say."""
    time.sleep(0.06)


def records(project):
    """The folder of each conversation that is remembered."""
    return [path.parent for path in (project.path / ".git").rglob("recall/*/state.json")]
