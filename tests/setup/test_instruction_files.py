import pytest

from pillbox.setup.instruction_files import Hidden, InstructionFiles


@pytest.mark.parametrize(
    ("client", "present", "read"),
    [
        ("claude-code", "AGENTS.md .claude/AGENTS.md", "AGENTS.md .claude/AGENTS.md"),
        ("claude-code", "AGENTS.md CLAUDE.local.md", "CLAUDE.local.md"),
        ("claude-code", "AGENTS.md CLAUDE.md .claude/CLAUDE.md", "CLAUDE.md .claude/CLAUDE.md"),
        ("codex", "AGENTS.md AGENTS.override.md", "AGENTS.override.md"),
        ("codex", "CLAUDE.md", ""),
        ("gemini", "AGENTS.md GEMINI.md", "GEMINI.md"),
        ("opencode", "AGENTS.md CLAUDE.md", "AGENTS.md"),
        ("opencode", "CLAUDE.md CONTEXT.md", "CLAUDE.md"),
        ("copilot", "AGENTS.md CLAUDE.md GEMINI.md CLAUDE.local.md", "AGENTS.md CLAUDE.md GEMINI.md"),
        ("zed", "AGENTS.md .cursorrules", ".cursorrules"),
    ],
)
def test_a_client_reads_the_first_group_that_has_a_file(project, client, present, read):
    for name in present.split():
        project.write(name, "A rule.\n")
    assert InstructionFiles(project.path).read_by(client) == read.split()


def test_imports_are_followed_but_not_in_code_or_out_of_the_project(project):
    project.write(".claude/CLAUDE.md", "See @../docs/a.md.\n\n`cat @../b.md`\n\n```\n@../b.md\n```\n@../../out.md\n")
    project.write("docs/a.md", "@../AGENTS.md @a.md\n")
    for name in ("AGENTS.md", "b.md", "../out.md"):
        project.write(name, "A rule.\n")
    assert InstructionFiles(project.path).read_by("claude-code") == [".claude/CLAUDE.md", "docs/a.md", "AGENTS.md"]


def test_codex_reads_32_kib_unless_the_project_says_otherwise(project):
    project.write("AGENTS.md", "A rule.\n")
    files = InstructionFiles(project.path)
    assert files.reads("codex", "AGENTS.md", 32768) and not files.reads("codex", "AGENTS.md", 32769)
    project.write(".codex/config.toml", "project_doc_max_bytes = 40000\n")
    assert InstructionFiles(project.path).reads("codex", "AGENTS.md", 40000)


def test_a_new_agents_md_hides_a_fallback_even_in_a_folder_above(project):
    assert InstructionFiles(project.path).hidden_by("AGENTS.md") == []
    project.write("CLAUDE.md", "A rule.\n")
    project.write("api/main.py", "")
    hidden = InstructionFiles(project.path).hidden_by("AGENTS.md")
    assert hidden == [Hidden("opencode", "CLAUDE.md"), Hidden("zed", "CLAUDE.md")]
    assert InstructionFiles(project.path / "api").hidden_by("AGENTS.md") == [Hidden("opencode", "../CLAUDE.md")]
