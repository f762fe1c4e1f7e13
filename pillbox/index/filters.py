"""Which pills a search may return, as a condition on the `pills` table."""

from pathlib import PurePosixPath
from typing import NamedTuple

from pillbox.index.connection import IN_LIST, json_list


class Filters(NamedTuple):
    state: str = "live"
    compound: str | None = None
    author: str | None = None
    files: tuple[str, ...] = ()
    folder: str | None = None
    pinned: bool = False
    # The paths of pills that count as citing `files`, since what they cite has moved there.
    followed: tuple[str, ...] = ()
    # A pill also counts as citing `files` if this is anywhere in a path that it cites, in either case.
    path_part: str = ""

    def condition(self, *, lead: bool = True) -> tuple[str, list[object]]:
        """SQL and its parameters. Without `lead`, it is only tested on rows found another way."""
        # A unary plus keeps SQLite from choosing that column's index.
        plus = "" if lead and not (self.files or self.folder) else "+"
        tests = ["1"]
        parameters: list[object] = []
        for column, value in (
            (f"{plus}pills.state", None if self.state == "all" else self.state),
            (f"{plus}pills.compound", self.compound),
            ("pills.author", self.author),
            ("pills.folder", self.folder),
        ):
            if value:
                tests.append(f"{column} = ?")
                parameters.append(value)
        if self.pinned:
            tests.append("pinned")
        if "." in self.files:
            tests.append("EXISTS (SELECT 1 FROM citations WHERE citations.row = pills.row)")
        elif self.files:
            # A cited folder covers what is in it, and a folder that is asked about covers what is cited in it.
            by_part = (
                " UNION ALL SELECT row FROM citations WHERE instr(lower(path), lower(?))" if self.path_part else ""
            )
            tests.append(
                f"{'' if lead else '+'}row IN (SELECT row FROM citations WHERE path {IN_LIST}"
                " UNION ALL SELECT row FROM json_each(?) CROSS JOIN citations"
                " ON citations.path > value || '/' AND citations.path < value || '0'"
                f" UNION ALL SELECT row FROM pills moved WHERE moved.path {IN_LIST}{by_part})"
            )
            parameters += [json_list(covering(self.files)), json_list(self.files), json_list(self.followed)]
            if self.path_part:
                parameters.append(self.path_part.replace("\\", "/").removeprefix("./"))
        return " AND ".join(tests), parameters


def covering(paths: tuple[str, ...]) -> set[str]:
    """The paths and every folder above them."""
    return {*paths, *(str(parent) for path in paths for parent in PurePosixPath(path).parents)}
