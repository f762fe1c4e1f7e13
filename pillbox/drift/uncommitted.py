"""How what a pill is about differs between HEAD and the work tree."""

from pillbox.drift import comparing
from pillbox.drift.code import Code, parse
from pillbox.drift.subject import Subject
from pillbox.format import paths
from pillbox.format.text import blob_id
from pillbox.model import Drift


def changes(code: Code, subject: Subject, files: tuple[str, ...]) -> list[Drift]:
    """Of those `files` that HEAD has. Folders are left out."""
    found = []
    for cited in files if code.tip else ():
        path = comparing.path_of(code, code.tip, cited)
        committed = code.object(code.tip, path)
        if not (path and committed):
            continue
        data = paths.read_in_project(code.head.repository.project, path)
        if data is None and not code.is_folder(committed):
            found.append(Drift(path=cited, change="gone"))
        elif isinstance(data, bytes) and blob_id(data) != committed:
            differences = subject.differences(path, code.outline(path, committed), parse(path, data))
            found += [Drift(path=cited, symbol=symbol or None, change=it) for symbol, it in differences.items()]
    return found
