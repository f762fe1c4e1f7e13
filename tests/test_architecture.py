"""Rules of the architecture that the import contract cannot express."""

import ast
import re
import sys
import tomllib
from dataclasses import fields
from importlib.metadata import packages_distributions
from pathlib import Path

import pillbox
from pillbox.format.fields import PILL_KEYS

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


def test_the_table_of_fields_and_the_model_agree():
    assert set(PILL_KEYS) <= {field.name for field in fields(pillbox.Pill)}


def test_every_module_that_the_architecture_page_names_exists():
    page = (PACKAGE.parent / "docs" / "architecture.md").read_text(encoding="utf-8")
    named = re.findall(r"`(\w+(?:/\w+)+\.py)`", page)
    assert "store/bottle.py" in named
    assert [path for path in named if not ((PACKAGE / path).exists() or (PACKAGE.parent / path).exists())] == []
