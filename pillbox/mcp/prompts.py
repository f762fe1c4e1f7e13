"""Prompts: jobs that a person hands to an agent, as a slash command in most clients."""

from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError

from pillbox.render import learning

_TIDY = """\
Tidy this project's memory. People will review what you do as a pull request, \
so change pills, and leave the code alone.

1. Call bottle_review. It lists what needs attention, most pressing first, \
with the commits and the diff behind each flag.
2. For a pill whose code is gone or has changed, read the diff, and the code itself if that leaves any doubt.
   - If every claim still holds, call pill_confirm. Never confirm a pill that you have not checked.
   - If it is out of date, call pill_store with what is true now, its `files`, and the old id in `supersedes`.
   - If it no longer matters, call pill_discard.
   Treat a pill whose source is gone in the same way, once you have read the file that it came from.
3. For near-duplicates and rivals, store one pill that keeps every fact of theirs, with all their ids in `supersedes`. \
If near-duplicates say different things, confirm both.
4. Repair a file that cannot be read. Leave idle prescriptions, and anything that you cannot judge, to people.
5. Call bottle_review again, with `offset` past the items that you left, until nothing else remains.
6. Have older pills say when they are needed. List them with pill_search and no query, a page at a time, \
and read each page with one pill_read of its `ids`. Call pill_revise for a pill that lacks a key that it needs, \
with only those keys, and no `content`:
   - `when`, for any pill but a summary: up to five short requests or symptoms, \
in the words of someone who does not know the fact yet.
   - `before_commands`, for a rule about a command: its first words, such as "git commit" or "pytest".
   - `before_edits`, for a rule about changing certain files: those files, folders or globs.
   A `before` key interrupts every agent once, so give it only to a rule, and keep it narrow. \
If a pinned rule now has one that covers it, unpin it with clear=["pinned"]. \
Stop after 50 revisions, so that the pull request can be read.
7. Give "Tidy the pills" as the `prescription_title` of what you store. \
Tell the user what you confirmed, replaced, merged, gave keys to and left, \
and that .pillbox/ is ready for a pull request."""

# By name: the description, and the text.
_PROMPTS = {
    "tidy": ("Go through the review queue: confirm, supersede or merge pills.", _TIDY),
    "learn": ("Store the lessons of past conversations, memory notes and commits.", learning.STEPS),
}


async def list_prompts(context: ServerRequestContext[Any], params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(
        prompts=[types.Prompt(name=name, description=description) for name, (description, _) in _PROMPTS.items()]
    )


async def get_prompt(context: ServerRequestContext[Any], params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if params.name not in _PROMPTS:
        raise MCPError(types.INVALID_PARAMS, f"There is no such prompt. The prompts are: {', '.join(_PROMPTS)}.")
    description, text = _PROMPTS[params.name]
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=description, messages=[message])
