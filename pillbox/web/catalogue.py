"""The core's messages that a page can meet, and what the page says instead.

The core writes for agents and the terminal. The first `core` that fits a message wins, so narrow ones come first.
`rewording.py` says which names of blanks are special. The Spanish is in `spanish/messages.json`.
"""

from typing import NamedTuple


class Wording(NamedTuple):
    core: str
    plain: str


def _as_it_is(core: str) -> Wording:
    return Wording(core, core)


WORDINGS = (
    # Ids
    Wording(
        "The id is empty. Give the id of a {noun}, as a search or a list shows it.",
        "No item was named. Choose one from a search or a list.",
    ),
    Wording(
        "More than one {noun} has an id that starts with {start}: {candidates}. Give more of it.",
        "Several ids start with {start}: {candidates}. Put the whole id in the address.",
    ),
    Wording(
        "More than one bottle has an id that starts with {start}. Give more of it.",
        "Several bottles have an id that starts with {start}. Put the whole id in the address.",
    ),
    Wording(
        "There is no {noun} {id!r} here. That is the id of a {other}.",
        "The id {id} belongs to another kind of item, so it cannot be shown here.",
    ),
    Wording(
        "There is no {noun} {id!r} here. {advice}",
        "Nothing here has the id {id}. It may have been purged, or be on another branch.",
    ),
    Wording(
        "{id} is the id of {paths}. Delete one, or give the copy another id in its header and its name.",
        "Several files have the id {id}: {paths}. Delete the copy, or give it another id in its header and its name.",
    ),
    Wording(
        "The id {id} is also that of {path}. {advice}",
        "The id {id} is also that of `{path}`. Delete one, or give the copy another id in its header and its name.",
    ),
    Wording(
        "{path} has just been removed. Search again.",
        "`{path}` has just been removed. Reload the page.",
    ),
    # Bottles
    Wording(
        "No bottle is named {name!r}. Known: {known}. {advice}",
        "No bottle is named “{name}”. To add a project, run `pillbox status` in its folder.",
    ),
    Wording(
        "No bottle is known yet. Run `pillbox init` in a project.",
        "There is no bottle yet. Run `pillbox init` in a project.",
    ),
    Wording(
        "There is no bottle at {folder}. Create one in the project's root with `pillbox init` (the tool "
        "bottle_create), or name another with `bottle` (see bottle_list, or `pillbox bottle list`). If another "
        "branch has one, merge that branch.",
        "The project in `{folder}` has no bottle now. Switch to a branch that has one, or run `pillbox init` there.",
    ),
    Wording(
        "{folder} has no bottle on its present branch. `pillbox bottle forget` takes it off the list.",
        "The project in `{folder}` has no bottle now. Switch to a branch that has one, or run `pillbox init` there.",
    ),
    Wording(
        "{folder} was moved or deleted. `pillbox bottle forget` takes it off the list.",
        "The folder `{folder}` was moved or deleted. If it was moved, run `pillbox status` in its new place.",
    ),
    Wording(
        "{folder} does not exist. Give the folder of a project.",
        "The folder `{folder}` was moved or deleted. If it was moved, run `pillbox status` in its new place.",
    ),
    Wording(
        "This bottle is in format {newest}, and this Pillbox reads format {ours}. Upgrade Pillbox.",
        "A newer Pillbox wrote this bottle, in format {newest}. This one reads format {ours}, so upgrade it.",
    ),
    # Forms, filters and addresses
    Wording(
        "`{field}` is empty. Give a few words.",
        "“{field}” is empty. Write a few words.",
    ),
    Wording(
        "`{field}` has {count} characters, and the limit is {limit}. Shorten or split it.",
        "“{field}” has {count} characters, and the limit is {limit}. Shorten it.",
    ),
    Wording(
        "`{field}` is not valid Unicode at character {count}. Send UTF-8.",
        "Character {count} of “{field}” is damaged. Delete it, or type it again.",
    ),
    Wording(
        "`files` has {count} paths, and the limit is {limit}. Cite their folder.",
        "That is {count} files, and the limit is {limit}. Name their folder instead.",
    ),
    Wording(
        "`files` is over the limit of {limit} paths. Give their folder.",
        "That is more than {limit} files. Name their folder instead.",
    ),
    Wording(
        "`files` has {path!r}, which is not a path inside the project. Give it from the project's root, like "
        "src/app.py.",
        "`{path}` is not inside the project. Write the path from the project's root, like `src/app.py`.",
    ),
    Wording(
        "`state` must be one of {states}.",
        "This address asks for a state that does not exist. Choose one on the page.",
    ),
    Wording(
        "`state` must be one of {states}, all.",
        "This address asks for a state that does not exist. Choose one on the page.",
    ),
    Wording(
        "`kind` must be one of {kinds}.",
        "This address asks for a kind of item that does not exist. Open Review from the menu.",
    ),
    Wording(
        "`offset` must be from 0 to 1,000,000,000.",
        "The page number in this address is not valid. Start again from the menu.",
    ),
    Wording(
        "`ids` is empty. Give the ids of the pills that you found still true.",
        "No pill is selected. Tick those that still hold.",
    ),
    Wording(
        "{id} has changed since it was read. Read it again, and redo the change.",
        "{id} has changed since you saw it. Reload the page, and try again.",
    ),
    Wording(
        "{id} cannot supersede itself, or a {noun} that supersedes it.",
        "{id} cannot replace itself, or anything that replaces it.",
    ),
    Wording(
        "{id} is discarded. Restore it to add a summary.",
        "{id} is discarded. Restore it from the archive first.",
    ),
    Wording(
        "This edit would change another key, as the header is unevenly indented. Line its keys up first.",
        "Nothing was saved, because the file's header is unevenly indented. Line its keys up in your editor first.",
    ),
    Wording(
        "Nothing was purged, since “{title}” is neither committed nor discarded. To give up its pills, "
        "discard {id} first.",
        "Nothing was purged, since “{title}” is neither committed nor discarded. Discard it first.",
    ),
    Wording(
        "Nothing was purged, since {path} cannot be read. Mend it, or move it out of that folder.",
        "Nothing was purged, since `{path}` cannot be read. Mend it, or move it out of that folder.",
    ),
    Wording(
        "Another program has just saved {path}, so it was left as it is. Try again.",
        "Another program has just saved `{path}`, so it was left as it is. Try again.",
    ),
    Wording(
        "{path} leads out of the project, so Pillbox does not read it. Give a path inside {folder}.",
        "`{path}` leads out of the project, so Pillbox does not read it. Give a path inside the project.",
    ),
    # Broken files
    _as_it_is("This is more than {limit} folders deep, so it is not read. Move it higher up."),
    _as_it_is("This is a pipe, a socket or a device. Put an ordinary file here, or remove it."),
    _as_it_is("The header is never closed. End it with a line of `---`."),
    Wording(
        "The header is out of place. {advice}",
        "The header is out of place. Start the file with a line of `---`, and end the header with another.",
    ),
    _as_it_is("The header is over the limit of {limit} lines. Shorten it."),
    _as_it_is("This line of the header is not `key: value`. Fix or remove it."),
    _as_it_is("The key `{key}` is also on line {line}. Keep one."),
    _as_it_is("YAML aliases are not read. Write the value out."),
    _as_it_is("`{key}` must be one piece of text. Put it in quotes."),
    _as_it_is("Each item of `{key}` needs its own line that starts with `- `."),
    Wording(
        "`{key}` must be true or false, not `{value}`.",
        "`{key}` must be `true` or `false`, not `{value}`.",
    ),
    Wording(
        "The {mark} is never closed. Close it, or put the value in quotes.",
        "The `{mark}` is never closed. Close it, or put the value in quotes.",
    ),
    _as_it_is("The value escapes half of a character. Type the character itself."),
    _as_it_is("The value nests past the limit of {limit} levels. Flatten it."),
    _as_it_is("The format is not stated. Write `format: {format}`."),
    _as_it_is("The file is over the limit of {limit} MiB. Shorten or split it."),
    Wording(
        "The text is not UTF-8, nor UTF-16 with a byte order mark. {advice}",
        "The text is in an unknown encoding, or in two. Save the file as UTF-8.",
    ),
    Wording(
        "The text has a NUL character, as UTF-32 does, and UTF-16 without a byte order mark. {advice}",
        "The file is not text, or is in an unknown encoding. Save it as UTF-8, or move it out of this folder.",
    ),
    _as_it_is("The file is UTF-16, so git shows it as binary. `{command}` converts it to UTF-8."),
    _as_it_is("The file has a NUL character, so git shows it as binary. `{command}` writes ␀ in its place."),
    _as_it_is(
        "The file has the git attribute `-diff` or `binary`, so git shows it as binary. Remove that rule, or "
        "end .pillbox/.gitattributes with the line `* diff`."
    ),
    _as_it_is(
        "The file has merge conflict markers. Resolve the conflict, or put a backslash before a marker that is "
        "only quoted."
    ),
    _as_it_is("The name is not valid UTF-8. Rename it."),
    _as_it_is("This is a symbolic link, which Pillbox does not follow. Put the file or folder itself here."),
    Wording(
        "The file cannot be read: {cause}. Check its permissions.",
        "The file cannot be read. {cause}",
    ),
    Wording(
        "This cannot be listed: {cause}. Check its permissions.",
        "The folder cannot be read. {cause}",
    ),
    # Storage
    Wording(
        "Could not {detail}: {cause}. Check the permissions and the free space there, then try again.",
        "Pillbox could not read or write a file. {cause}",
    ),
    Wording(
        "{cause}. Check the path, its permissions and the free space.",
        "Pillbox could not read or write a file. {cause}",
    ),
    Wording(
        "Pillbox hit a bug ({detail}). Please report it, with what you did.",
        "Pillbox hit a bug. Please report it, with what you did.",
    ),
    Wording(
        "Another Pillbox process, or a program that locks the same folder, has held {folder} for too long. Resume "
        "or end it, and try again.",
        "Another program has kept `{folder}` locked for too long. Let it finish or end it, and try again.",
    ),
    Wording(
        "The index is still being built. Try again: it has kept its progress.",
        "Pillbox is still reading the pills. Reload the page in a moment.",
    ),
    Wording(
        "The search index cannot be made, even in memory: {detail}. No pill is lost. Pillbox needs a Python whose "
        "SQLite has FTS5.",
        "The search index cannot be made. No pill is lost. Pillbox needs a Python whose SQLite has FTS5.",
    ),
    # Git, and why drift is unknown
    Wording(
        "{what} needs git, and {folder} is not in a repository. Run `git init` there.",
        "This needs git, and `{folder}` is not in a repository. Run `git init` there.",
    ),
    _as_it_is("Git cannot read the commit of HEAD. Run `git fsck` to see why."),
    Wording(
        "`git {command}` failed: no answer in {count} seconds.",
        "Git did not answer in {count} seconds. Try again.",
    ),
    Wording(
        "`git {command}` failed: {detail}. Install git, and put it on PATH.",
        "Git could not be started. Install it, and start `pillbox serve` again.",
    ),
    Wording(
        "`git {command}` failed: the object {object} is missing. Run `git fetch`.",
        "Part of the repository's history is missing. Run `git fetch`.",
    ),
    Wording(
        "`git {command}` failed: {detail}.",
        "`git {command}` failed. Run `git status` in the project to check the repository.",
    ),
    Wording(
        "There was no time left to compare the code. Try again.",
        "Comparing the code took too long. Reload the page.",
    ),
    Wording(
        "Drift is unknown: {message}",
        "Pillbox cannot tell whether the code has changed. {message}",
    ),
    Wording(
        "This sparse checkout leaves out the project's bottle. Run `git sparse-checkout add {bottle}` in {folder}.",
        "This sparse checkout leaves out the bottle. Run `git sparse-checkout add {bottle}` in `{folder}`.",
    ),
    Wording(
        "Part of an earlier commit, or of another branch, cannot be read. {advice}",
        "This partial clone lacks part of the history. To get it, run `git fetch --refetch --no-filter`.",
    ),
    Wording(
        "Drift is unknown, since the earlier code cannot be read. {advice}",
        "This partial clone lacks the earlier code. To compare it, run `git fetch --refetch --no-filter`.",
    ),
    Wording(
        "Git cannot say whether the pills are ignored or committed, or whether they have drifted. {message}",
        "Git cannot check the pills. {message}",
    ),
    # History and Why
    _as_it_is("Name a file, as in `src/cart.py`, `src/cart.py:12` or `src/cart.py#Cart.total`."),
    Wording(
        "{path!r} is outside the project. Give a path inside {folder}.",
        "`{path}` is outside the project. Write a path inside `{folder}`.",
    ),
    Wording(
        "{path!r} matches several paths: {choices}. Give one of them.",
        "`{path}` matches several paths: {choices}. Write one of them.",
    ),
    Wording(
        "{name!r} matches several symbols in {path}: {choices}. Give one of them.",
        "`{name}` matches several symbols in `{path}`: {choices}. Write one of them.",
    ),
    _as_it_is("Lines are counted from 1. Try `{path}:1`."),
    Wording(
        "{path} is a folder, so it has no lines or symbols. Give the folder alone, or a file in it.",
        "`{path}` is a folder, so it has no lines or symbols. Write the folder alone, or a file in it.",
    ),
    Wording(
        "{path} has no line {line}: it ends at line {last}. Give an earlier line, or the file alone.",
        "`{path}` has no line {line}: it ends at line {last}. Write an earlier line, or the file alone.",
    ),
    Wording(
        "{path} does not define {name!r}. Did you mean {choices}?",
        "`{path}` does not define `{name}`. Similar names: {choices}.",
    ),
    Wording(
        "{path} does not define {name!r}. {advice}",
        "`{path}` does not define `{name}`. Try a line instead, as in `{path}:12`.",
    ),
    Wording(
        "No line of {path} holds {name!r}. Give a line instead, as in `{example}:12`.",
        "No line of `{path}` holds `{name}`. Try a line instead, as in `{path}:12`.",
    ),
    Wording(
        "There is no {path} in the project or in its history. Check the path's spelling.",
        "There is no `{path}` in the project or in its history. Check the spelling.",
    ),
    Wording(
        "There is no {path} in the project, which is not in a git repository. Check the path's spelling.",
        "There is no `{path}` in the project, which is not in a git repository. Check the spelling.",
    ),
    Wording(
        "There is no {path} in the project or in the part of its history that this {kind} clone has. Check the "
        "path's spelling.",
        "There is no `{path}` in the project or in the part of its history that this clone has. Check the spelling.",
    ),
    # Actions and commits
    Wording(
        "{id} has changed since the form was opened. Compare, and save again.",
        "{id} has changed since you saw it. Reload the page, and try again.",
    ),
    _as_it_is("“{title}” has changed since it was shown. Look at it again."),
    _as_it_is("“{title}” is not discarded, so nothing was purged. Discard it first."),
    Wording(
        "Nothing was undone: {what} is not as the action left it.",
        "Nothing was undone, because `{what}` has changed since.",
    ),
    _as_it_is("The message is over the limit of {limit} characters. Shorten it."),
    _as_it_is("The changes are no longer those that were shown. Look at them again."),
    Wording(
        "A {operation} is under way. Finish or abort it with git first.",
        "Git is in the middle of a `{operation}`. Finish or abort it first.",
    ),
    Wording(
        "`git commit` failed, so nothing was committed:\n{detail}",
        "Git refused the commit, so nothing was committed.",
    ),
    Wording(
        "This looks like a credential ({detail}). Revoke it, and take it out of the file.",
        "This looks like a credential. Revoke it, and take it out of the file.",
    ),
    Wording(
        "Hidden text: {detail}. Agents read it and reviewers do not. Remove it, or show it as code.",
        "This has hidden text, which agents read and reviewers do not. Remove it, or show it as code.",
    ),
    Wording(
        "Git ignores the bottle, so no pill is shared. Remove the rule {rule}.",
        "Git ignores the bottle, so no pill is shared. Remove the rule `{rule}`.",
    ),
    Wording(
        "Git ignores this file, by the rule {rule}. {advice}",
        "Git ignores this file. Remove the rule `{rule}`, or run `pillbox check --fix`.",
    ),
    Wording(
        "{place}: {message} Nothing was committed.",
        "`{place}`: {message} Nothing was committed.",
    ),
    # Any of the above, after the name of a file
    Wording(
        "{place}: {message}",
        "`{place}`: {message}",
    ),
)
