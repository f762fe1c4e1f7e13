"""Files that are not plain UTF-8: what is refused, what git would hide, and how each is converted."""

import codecs

import pytest

from tests.project import Project, refused

FOLDER = ".pillbox/work"
PATH = f"{FOLDER}/note.md"
PILL = "---\r\nid: p8h2m4qzt7c\r\ntitle: Café “rules”\r\ncompound: note\r\n---\r\n\r\nDéjà vu costs 5 €.\r\n"
PRESCRIPTION = "---\nid: r7d2k9x4mqa\ntitle: Año nuevo\n---\n"
FILES = {PATH: PILL, f"{FOLDER}/_prescription.md": PRESCRIPTION, ".pillbox/bottle.yaml": "# Añejo\nformat: 1\n"}
OLD_ENCODINGS = ["windows-1252", "utf-32", "utf-32-be", "utf-16-le", "utf-16-be"]


def write_all(project, encoding):
    for path, text in FILES.items():
        project.write(path, text.encode(encoding))


def errors(project, *options):
    found = project.json("check", *options, code=1)
    return {problem["path"]: problem["message"] for problem in found if problem["severity"] == "error"}


@pytest.mark.parametrize("encoding", OLD_ENCODINGS)
def test_files_in_another_encoding_are_named_and_kept_until_it_is_given(project, encoding):
    write_all(project, encoding)
    found = errors(project, "--fix")
    assert found.keys() == FILES.keys()
    assert all("`pillbox check --fix --encoding NAME`" in message for message in found.values())
    assert project.titles() == []
    assert all((project.path / path).read_bytes() == text.encode(encoding) for path, text in FILES.items())


@pytest.mark.parametrize("encoding", OLD_ENCODINGS)
def test_naming_the_encoding_brings_back_the_same_ids_and_text(project, encoding):
    write_all(project, encoding)
    project.commit()
    project.run("check", "--strict", "--fix", "--encoding", encoding)
    assert {path: project.text(path) for path in FILES} == FILES
    pill = project.bottle.read("p8h2m4qzt7c")
    assert (pill.title, pill.content, pill.prescription_id) == ("Café “rules”", "Déjà vu costs 5 €.", "r7d2k9x4mqa")
    project.run("diff", "--uncommitted")
    project.run("commit")
    assert project.git("status", "--porcelain") == ""
    project.run("pill", "log", "-p", pill.id)


def test_a_note_without_a_header_keeps_the_id_that_its_path_gives_it(project):
    project.write(PATH, "# Café\n")
    id = project.bottle.search().hits[0].pill.id
    project.write(PATH, "# Café\n".encode("cp1252"))
    project.run("check", "--strict", "--fix", "--encoding", "cp1252")
    assert project.bottle.read(id).title == "Café"


@pytest.mark.parametrize("encoding", OLD_ENCODINGS)
def test_capsules_are_converted_too(project, home, encoding):
    path = home / ".pillbox/capsules/mine.md"
    path.parent.mkdir(parents=True)
    path.write_bytes((text := PILL.replace("id: p", "id: c")).encode(encoding))
    assert "`pillbox check --capsules --fix --encoding NAME`" in errors(project, "--capsules")["capsules/mine.md"]
    project.run("check", "--capsules", "--strict", "--fix", "--encoding", encoding)
    assert path.read_bytes() == text.encode()


def test_a_nested_bottle_is_converted_and_its_attributes_are_read(project):
    (project.path / "app").mkdir()
    with Project(project.path / "app") as app:
        app.run("init", "--bottle", app.path)
        write_all(app, "cp1252")
    project.commit()
    assert f"Wrote app/{PATH}" in project.run("check", "--fix", "--encoding", "cp1252").stderr
    project.write(".gitattributes", f"/app/{PATH} -diff\n")
    assert list(errors(project)) == [f"app/{PATH}"]


@pytest.mark.parametrize("encoding", OLD_ENCODINGS)
@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig"])
def test_a_file_that_is_utf8_already_is_not_touched(project, saved_as, encoding):
    write_all(project, saved_as)
    assert "Wrote" not in project.run("check", "--fix", "--encoding", encoding).stderr
    assert (project.path / PATH).read_bytes() == PILL.encode(saved_as)


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        pytest.param(PILL.encode("utf-16-le"), "cp1252", id="UTF-16 as a code page"),
        pytest.param("# Cafés\n".encode("cp1252"), "utf-16-le", id="a code page as UTF-16"),
        pytest.param(PILL.encode("utf-16-be"), "utf-16-le", id="the other byte order"),
        pytest.param(PILL.encode("utf-32"), "utf-16", id="UTF-32 as UTF-16"),
        pytest.param(PILL.encode("cp1252"), "utf-32", id="a code page as UTF-32"),
        pytest.param(PILL.encode("cp1252"), "latin-1", id="Windows-1252 as Latin-1"),
        pytest.param("# Chuť\n".encode("cp1250"), "cp1252", id="a byte that the code page lacks"),
        pytest.param(PILL.encode() + "Olé\n".encode("cp1252"), "cp1252", id="two encodings"),
        pytest.param("Olé, olé\n".encode() + "Olé\n".encode("cp1252"), "cp1252", id="two that both decode"),
        pytest.param(b"\x80 " * 400_000, "cp1252", id="too large once converted"),
    ],
)
def test_a_file_that_is_not_in_the_named_encoding_is_named_and_left_alone(project, data, encoding):
    path = project.write(PATH, data)
    assert f"Left alone: {PATH}:" in project.run("check", "--fix", "--encoding", encoding, code=1).stderr
    assert path.read_bytes() == data


@pytest.mark.parametrize("name", ["klingon", "base64", "rot13", "undefined", ""])
def test_a_name_that_is_no_encoding_is_refused_before_anything_is_written(project, name):
    write_all(project, "utf-16")
    assert "is not an encoding" in project.run("check", "--fix", "--encoding", name, code=1).stderr
    assert (project.path / PATH).read_bytes() == PILL.encode("utf-16")


def test_an_encoding_without_fix_is_a_usage_error(project):
    assert "--encoding is for --fix" in project.run("check", "--encoding", "cp1252", code=2).stderr


@pytest.mark.parametrize("encoding", OLD_ENCODINGS)
def test_a_newer_format_is_refused_in_any_encoding(project, encoding):
    project.write(".pillbox/bottle.yaml", "# é\nformat: 2\n".encode(encoding))
    with refused("unsupported_format"):
        project.bottle.search()


@pytest.mark.parametrize(
    "data", [PILL.encode("utf-16"), codecs.BOM_UTF16_BE + PILL.encode("utf-16-be")], ids=["LE", "BE"]
)
def test_a_utf16_pill_fails_check_and_commit_until_it_is_converted(project, data):
    write_all(project, "utf-8")
    project.write(PATH, data)
    assert "git shows it as binary" in errors(project)[PATH]
    assert "git shows it as binary" in project.run("commit", code=1).stderr
    project.run("check", "--strict", "--fix")
    project.run("commit")
    assert "+Déjà vu" in project.git("show")


def test_a_stored_nul_is_read_whole_but_fails_check_until_it_is_spelled_out(project):
    write_all(project, "utf-8")
    project.write(PATH, PILL + "Split at \0.")
    assert project.bottle.read("p8h2m4qzt7c").content.endswith("Split at \0.")
    project.run("commit", code=1)
    assert "git shows it as binary" in project.run("check", code=1).stdout
    project.run("check", "--strict", "--fix")
    assert project.text(PATH) == PILL + "Split at ␀."


@pytest.mark.parametrize(("where", "rule"), [(".gitattributes", "*.md -diff"), (".pillbox/.gitattributes", "* binary")])
def test_a_pill_that_attributes_make_binary_fails_until_the_advice_is_followed(project, where, rule):
    project.write(where, f"{rule}\n")
    project.commit()
    write_all(project, "utf-8")
    assert "`* diff`" in errors(project)[PATH]
    assert "git shows it as binary" in project.run("commit", code=1).stderr
    with (project.path / ".pillbox/.gitattributes").open("a") as file:
        file.write("* diff\n")
    project.run("check", "--strict")
    project.commit()
    assert "+Déjà vu" in project.git("show")


def test_standard_input_in_a_code_page_is_refused(project):
    arguments = ("pill", "edit", project.store("Errors").id, "--content", "-")
    assert "Send it as UTF-8" in project.run(*arguments, input="błędów".encode("cp1250"), code=1).stderr


def test_fix_is_advised_only_for_the_files_that_it_can_reach(project):
    name = f"{FOLDER}/note-p8h2m4qzt7c.md"
    project.git("switch", "--quiet", "--create", "old")
    project.write(name, PILL.encode("cp1252"))
    project.commit()
    for command, code in ((("search", "rules"), 0), (("pill", "show", "p8h2m4qzt7c"), 1)):
        assert "check --fix" in project.run(*command, code=code).stderr
        said = project.run(*command, "--ref", "old", code=code).stderr
        assert "not UTF-8" in said
        assert "--fix" not in said
    project.git("switch", "--quiet", "main")
    said = project.run("search", "rules", "--ref", "*").stderr
    assert "not UTF-8" in said
    assert "--fix" not in said
