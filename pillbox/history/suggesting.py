"""What the history suggests looking at.

For a question, that is the files most likely to matter: the best commits vote for theirs, and the question's own words
weigh in. Without one, it is the most telling commits and the most-fixed files.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import zip_longest

from pillbox.history import commits
from pillbox.history.commits import Activity, Indexed, Renames
from pillbox.history.ranking import Question, Scored
from pillbox.index import analysis
from pillbox.index.connection import Connection

_MOST_FILES = 20
# A commit of more files than this is a sweep, and says little of any one.
_WIDEST_COMMIT = 20
_HALF_LIFE = 3 * 365 * 86_400
_SUPPORTING_WEIGHT = 0.3
# What a file that the question names counts for, beside the file with the most votes.
_NAMED = 0.2
_INNERMOST_FRAME_WEIGHT = 3

_SUPPORTING = re.compile(
    r"(?i)(?:^|/)(?:tests?|testing|testdata|__tests__|specs?|docs?|examples?|changelog\w*|news|\.\w+)/"
    r"|(?:^|/)(?:test_[^/]*|changes|changelog|history|news|authors|version|go\.sum)$"
    r"|[._-](?:test|spec|lock)\.\w+$|\.(?:md|rst|txt|adoc|lock|pot?)$"
)
# A path, and the line number that makes it a frame of a traceback.
_PATH = re.compile(r"(?<![\w./\\@-])([\w./\\@-]{1,300}\.[A-Za-z]\w{0,9})(\", line \d|:\d|\(\d)?")

# Older commits are more and more about code that has been replaced.
_LATEST = 3_000
_FIX = re.compile(r"(?i)\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression|crash(?:es)?)\b")
# In words. A message that is longer still is no more telling.
_FULL_EXPLANATION = 150


class Tree:
    """The files at HEAD."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = set(paths)

    def meant_by(self, written: str) -> str | None:
        """The only file that ends as `written` does, which may be a path on another machine."""
        parts = [part for part in re.split(r"[/\\]", written) if part not in ("", ".", "..")]
        namesakes = self._by_name.get(parts[-1], ()) if parts else ()
        for start in range(len(parts) if namesakes else 0):
            ending = "/".join(parts[start:])
            found = [path for path in namesakes if path == ending] or [
                path for path in namesakes if path.endswith(f"/{ending}")
            ]
            if found:
                # If only the name agrees, `lib/json/utils.py` is another project's file, and not our `src/utils.py`.
                is_ours = len(parts) == 1 or "/" in ending or found == [ending]
                return found[0] if is_ours and len(found) == 1 else None
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self.paths:
            by_name[path.rpartition("/")[2]].append(path)
        return by_name


def is_supporting(path: str) -> bool:
    """Tests, docs, changelogs and lock files change along with the code, but the cause is seldom in them."""
    return _SUPPORTING.search(path) is not None


def suggest(db: Connection, tree: Tree, voters: list[Scored], question: Question | None) -> list[str]:
    scores = _votes(db, tree, voters)
    if question:
        named, innermost = _named_files(question.text, tree)
        for path in named:
            share = 1 / math.sqrt(len(named))
            scores[path] = (scores.get(path, 0) + _NAMED * share) * (1 + share)
        if innermost:
            scores[innermost] *= _INNERMOST_FRAME_WEIGHT
        scores = {path: score * _name_weight(path, question) for path, score in scores.items()}
    return sorted(scores, key=lambda path: (-scores[path], path))[:_MOST_FILES]


def telling_commits(db: Connection, tree: Tree, limit: int) -> list[str]:
    """Reverted commits take turns with long explanations."""
    renames = Renames.of(db)

    def is_about_todays_code(commit: Indexed) -> bool:
        paths = renames.files_now(commit)
        is_code = any(path in tree.paths and not is_supporting(path) for path in paths)
        return is_code and len(paths) <= _WIDEST_COMMIT

    def interest(commit: Indexed, words: int) -> tuple[object, ...]:
        return is_about_todays_code(commit), min(words, _FULL_EXPLANATION) // 10, commit.moment

    undone = commits.reverts_in_force(db)
    revert_ids = {id for ids in undone.values() for id in ids}
    known = {commit.id: commit for commit in commits.with_ids(db, {*undone, *revert_ids})}
    reverted = [known[id] for id in undone if id not in revert_ids and not (known[id].is_merge or known[id].is_bot)]
    reverted.sort(key=lambda it: interest(it, max(known[id].prose_length for id in undone[it.id])), reverse=True)
    explained = [commit for commit in commits.latest(db, _LATEST) if commit.id not in known]
    explained.sort(key=lambda it: interest(it, it.prose_length), reverse=True)
    return [commit.id for pair in zip_longest(reverted, explained) for commit in pair if commit][:limit]


def most_fixed_files(db: Connection, tree: Tree) -> list[str]:
    renames, activity = Renames.of(db), commits.activity(db)
    fixes = Counter(
        path
        for commit in commits.latest(db, _LATEST)
        if _FIX.search(commit.headline) and len(commit.files) <= _WIDEST_COMMIT
        for path in renames.files_now(commit)
        if path in tree.paths and not is_supporting(path)
    )
    ranked = sorted(fixes, key=lambda path: (-fixes[path] * _file_weight(path, activity), path))
    return ranked[:_MOST_FILES]


def _votes(db: Connection, tree: Tree, voters: list[Scored]) -> dict[str, float]:
    """From 0 to 1."""
    renames, activity = Renames.of(db), commits.activity(db)
    newest = max((commit.moment[0] for commit, _ in voters), default=0)
    votes: dict[str, float] = defaultdict(float)
    for commit, score in voters:
        if len(commit.files) <= _WIDEST_COMMIT:
            paths = [path for path in renames.files_now(commit) if path in tree.paths]
            breadth = max(1, sum(not is_supporting(path) for path in paths))
            age = min(newest - commit.moment[0], 20 * _HALF_LIFE)
            for path in paths:
                votes[path] += score**3 / math.sqrt(breadth) * 0.5 ** (age / _HALF_LIFE)
    weighed = {path: vote * _file_weight(path, activity) for path, vote in votes.items()}
    best = max(weighed.values(), default=0) or 1
    return {path: vote / best for path, vote in weighed.items()}


def _file_weight(path: str, activity: Activity) -> float:
    """A busy file collects votes whatever is asked, and one that nearly every commit touches says nothing."""
    changes = activity.changes[path]
    untouched_share = 1 - changes / (activity.total + 2)
    weight: float = (changes + 5) ** -0.3 * min(1, 2 * untouched_share) ** 2
    return weight * _SUPPORTING_WEIGHT if is_supporting(path) else weight


def _named_files(text: str, tree: Tree) -> tuple[set[str], str | None]:
    """The files that the text names, and the innermost of them in its traceback."""
    mentions = _PATH.findall(text)
    files = {written: tree.meant_by(written) for written in Counter(written for written, _ in mentions)}
    frames = [path for written, line in mentions if line and (path := files[written]) and not is_supporting(path)]
    # Python prints the innermost frame last, and other languages first.
    innermost = frames[-1 if frames[0].endswith(".py") else 0] if frames else None
    return set(filter(None, files.values())), innermost


def _name_weight(path: str, question: Question) -> float:
    """More for a file that is called after the question's most telling words."""
    *folders, name = path.split("/")
    name = name.rpartition(".")[0] or name
    if name in ("__init__", "index", "mod") and folders:
        name = folders[-1]
    stems = [analysis.stem(word) for word in analysis.split(name)[0]]
    importance = sum(question.importance.get(stem, 0) for stem in stems) / max(len(stems), 1)
    return math.exp(0.06 * min(importance, 20))
