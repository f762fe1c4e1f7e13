"""The catalogue of messages against the core's source, so that neither can change without the other."""

import ast
import re
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest

import pillbox
from pillbox.errors import Code
from pillbox.web.catalogue import WORDINGS
from pillbox.web.language import ENGLISH, SPANISH
from pillbox.web.rewording import recognised, reword

PACKAGE = Path(pillbox.__file__).parent
BLANK = "\0"
MAKERS = {"invalid", "PillboxError", "Stale", "Busy", "Unreadable", "NotText", "Problem", "__init__"}
READ = ("errors.py", "core/", "drift/", "files/", "git/", "history/", "index/", "operations/", "search/", "web/")
NO_PAGE_CALLS = (
    "git/refs.py",
    "git/remote.py",
    "operations/affected.py",
    "operations/context.py",
    "operations/dead_links.py",
    "operations/routing.py",
    "operations/sync.py",
    "search/semantic/models.py",
    "web/api/",
    "web/server.py",
    "web/token.py",
)
# These answer arguments that no page sends, or are warnings that only `pillbox check` gives.
NO_PAGE_MEETS = (
    "Give the root of",
    "Give the project's root.",
    "is not a usable path",
    "Below this folder are",
    "See `pillbox bottle list`.",
    "call prescription_open",
    "`clear`",
    "More than one change has an id",
    "has no uncommitted change",
    "This branch changes",
    "is not an encoding.",
    "This looks like a header",
    "The cited file",
    "This is a rival successor",
    "counts as a closed prescription",
    "is not a field that can be set",
    "The id must stay",
    "`limit` must be",
    "is not a ref.",
    "Git knows no commit",
    "is for one bottle.",
    "Name its own encoding",
    "This line is UTF-8, and others are not.",
)


def template_of(node, assignments=()):
    if isinstance(node, ast.Name):
        earlier = [it for it in assignments if ast.unparse(it.targets[0]) == node.id and it.lineno < node.lineno]
        node = max(earlier, key=lambda it: it.lineno).value if earlier else None
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else BLANK for part in node.values)
    return ""


def sources():
    for path in sorted(PACKAGE.rglob("*.py")):
        name = path.relative_to(PACKAGE).as_posix()
        if name.startswith(READ) and name not in ("web/catalogue.py", "web/rewording.py"):
            yield name, ast.parse(path.read_text("utf-8"))


def raised(tree):
    """The template of each error and problem that a module makes, also where a variable holds it."""
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign)]
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] in MAKERS:
            for argument in [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "message")]:
                if re.search(r"[a-z`] [a-z`]", template := template_of(argument, assignments)):
                    yield template


def blanked(wording):
    return "".join(text + (BLANK if name else "") for text, name, _, _ in Formatter().parse(wording.core))


def fillings(template, text):
    match = re.fullmatch("(.+?)".join(map(re.escape, template.split(BLANK))), text, re.DOTALL)
    return match and match.groups()


def test_every_message_that_a_page_can_meet_is_in_the_catalogue():
    known = [blanked(wording) for wording in WORDINGS]
    lacking = [
        (name, template.replace(BLANK, "{}"))
        for name, tree in sources()
        if not name.startswith(NO_PAGE_CALLS)
        for template in raised(tree)
        if not any(words in template for words in NO_PAGE_MEETS)
        and all(fillings(template, text) is None for text in known)
        and (BLANK in template or not recognised(ENGLISH, template))
    ]
    assert not lacking, lacking


def test_every_entry_is_still_a_message_of_the_core():
    templates = {template_of(node) for _, tree in sources() for node in ast.walk(tree)} - {"", BLANK}

    def is_written(text, depth):
        """As one template, or as one whose blanks are filled by others."""
        if text == BLANK or text in templates:
            return True
        fitting = [each for each in templates if depth and BLANK in each and each.split(BLANK)[0] in text]
        found = filter(None, (fillings(each, text) for each in fitting))
        return any(all(is_written(part, depth - 1) for part in parts) for parts in found)

    assert [wording.core for wording in WORDINGS if not is_written(blanked(wording), 1)] == []


@pytest.mark.parametrize("language", [ENGLISH, SPANISH], ids=lambda language: language.code)
def test_no_entry_is_hidden_by_another_or_speaks_to_an_agent(language):
    for wording in WORDINGS:
        values = {name: "<x>" for _, name, _, _ in Formatter().parse(wording.core) if name}
        message = wording.core.format(**values | {"message": "The name is not valid UTF-8. Rename it."})
        words = recognised(language, message).words
        assert not re.search("<x>|&lt;code", words)
        for piece in re.split(r"{\w+}|`", language.words.get(wording.plain, wording.plain)):
            assert piece in words.unescape()
        assert not re.search(r"[a-z]_[a-z]|<code>(bottle|files|offset)</code>", words)


@pytest.mark.parametrize("kind", [*get_args(Code), "file", "drift", "forbidden"])
def test_an_unknown_message_gets_general_words_and_is_kept_as_a_detail(kind):
    english, spanish = (reword(language, "Something new: odd.", kind) for language in (ENGLISH, SPANISH))
    assert english.words != spanish.words
    assert english.detail == spanish.detail == "Something new: odd."


def test_a_full_disk_is_explained_and_the_file_is_named():
    message = (
        "Could not write a.md: No space left on device. Check the permissions and the free space there, then try again."
    )
    words, detail = reword(SPANISH, message, "storage_error")
    assert "El disco está lleno" in words
    assert "a.md" in detail
