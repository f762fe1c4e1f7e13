"""The names under which agents keep their instructions, rules and memory."""

import re
from pathlib import Path

INSTRUCTIONS = re.compile(
    r"(?i)(?:claude|agents?|gemini)(?:\.local|\.override)?\.md|copilot-instructions\.md"
    r"|\.(?:cursor|windsurf|cline|roo)?rules"
)
_WITH_RULES = (
    *(".agent", ".amazonq", ".augment", ".claude", ".cline", ".continue", ".cursor", ".kilocode", ".roo", ".trae"),
    *(".agents", ".rulesync", ".windsurf"),
)
RULES_FOLDER = re.compile(
    rf"(?:{'|'.join(map(re.escape, _WITH_RULES))})/rules|\.clinerules|\.github/instructions|\.kiro/steering"
)
RULE_SUFFIXES = (".mdc", ".instructions.md")
# The keys of a rule's front matter that name the files it applies to.
GLOB_KEYS = ("globs", "paths", "applyto", "filematchpattern")
# What is worth importing from a tool's folder. The rest is settings, commands and transcripts.
WANTED = dict.fromkeys(_WITH_RULES, ("rules",)) | {
    ".claude": ("rules", "projects", "memory", "agent-memory", "agent-memory-local"),
    ".github": ("instructions",),
    ".kiro": ("steering",),
    ".serena": ("memories",),
}
# The hidden folders that an import enters without being asked to.
FOLDERS = {*WANTED, ".aim", ".clinerules", ".engram"}


def claude_slug(project: Path) -> str:
    """The name of Claude Code's folder for a project. As JavaScript counts, an emoji is two characters."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", str(project))
