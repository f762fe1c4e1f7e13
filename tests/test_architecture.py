"""Rules of the architecture that the import contract cannot express."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pillbox
from pillbox.importers.detection import IMPORTERS
from pillbox.learn.conversations import LOG_FINDERS

PACKAGE = Path(pillbox.__file__).parent
BELOW_THE_CORE = ("index", "search", "git", "history")


def test_sql_stands_only_below_the_core():
    def has_sql(path):
        return re.search(r"\b(SELECT|INSERT|UPDATE|DELETE) .*\b(FROM|INTO|SET)\b|\.db\.\w+\(", path.read_text("utf-8"))

    with_sql = {path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py") if has_sql(path)}
    assert Path("index/pills.py") in with_sql
    of_other_programs = {Path("importers/rust_pillbox.py"), Path("learn/opencode.py")}
    assert {path for path in with_sql if path.parts[0] not in BELOW_THE_CORE} <= of_other_programs


def test_every_imported_package_is_declared():
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]
    declared = set(map(plain, project["dependencies"] + project["optional-dependencies"]["semantic"]))
    imported = set()
    for node in (node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            imported |= {name.partition(".")[0] for name in names}
    owners = packages_distributions()
    # Python has `compression` from 3.14, and `backports.zstd` is installed only before that.
    outside = imported - {"pillbox", "compression", "backports", *sys.stdlib_module_names}
    assert {name for name in outside if not declared & set(map(plain, owners.get(name, [name])))} == set()


def test_every_importer_and_reader_of_logs_is_in_its_list():
    def modules_with(definition, folder):
        paths = (PACKAGE / folder).glob("*.py")
        return {f"pillbox.{folder}.{it.stem}" for it in paths if re.search(definition, it.read_text("utf-8"), re.M)}

    importers = {importer.__module__ for importer in IMPORTERS}
    assert modules_with(r"^class \w+\(Importer\)", "importers") == importers, "Add it to IMPORTERS in detection.py."
    finders = {find.__module__ for find in LOG_FINDERS.values()}
    assert modules_with(r"^def find\(", "learn") == finders, "Add it to LOG_FINDERS in learn/conversations.py."


def test_every_module_that_the_architecture_page_names_exists():
    page = (PACKAGE.parent / "docs" / "architecture.md").read_text(encoding="utf-8")
    named = re.findall(r"`(\w+(?:/\w+)+\.py)`", page)
    assert "store/bottle.py" in named
    assert [path for path in named if not ((PACKAGE / path).exists() or (PACKAGE.parent / path).exists())] == []
