"""What the index keeps of a file's problems."""

from pillbox.errors import Message
from pillbox.format.text import Unreadable
from pillbox.index import files, updating


class OneBrokenFile:
    def __init__(self, message):
        self.listing = {".pillbox/notes/a.md": Unreadable(message)}

    def read(self, paths):
        return []


def test_a_problem_keeps_its_template_and_its_nested_arguments():
    inner = Message("It has {size:,} bytes of {text!r}.", size=12_000, text="{braces}")
    with updating.in_memory(OneBrokenFile(Message("Too large. {reason}", reason=inner))) as index:
        [problem] = files.unreadable(index)
    assert problem.message == "Too large. It has 12,000 bytes of '{braces}'."
    assert problem.message.template == "Too large. {reason}"
    reason = problem.message.arguments["reason"]
    assert (reason.template, reason.arguments) == (inner.template, inner.arguments)
