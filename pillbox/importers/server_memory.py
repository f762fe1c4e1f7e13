"""The knowledge graph of the MCP reference server: a pill for each entity, with its relations."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from pillbox.format.text import Unreadable
from pillbox.importers.batch import MAX_ITEMS, Item, Work
from pillbox.importers.importer import Candidate, Importer
from pillbox.importers.rows import Row

_USER_TYPE = re.compile(r"(?i)user|personal|(?:(?:user|personal)[ _-]?)?preferences?|user[ _-]?profile")
_USER_NAME = re.compile(r"(?i)(?:default[ _-]?)?user|me")
_PERSON_TYPE = re.compile(
    r"(?i)(?:.*[ _/-])?(?:persons?|people|persona|personne|pessoa|human|individual|contact|colleague|co-?worker|friend"
    r"|family|employee|teammate|(?:team|family)[ _-]?member|人物?|사람|인물)|personal[ _-].*|person[ _/-].*"
)
# mcp-knowledge-graph keeps a database for each context, such as memory-personal.jsonl.
_PERSONAL_FILE = re.compile(r"(?i)(?<![a-z])(?:personal|private)(?![a-z])")


@dataclass
class _Entity:
    name: str
    kind: str = ""
    facts: list[str] = field(default_factory=list)
    relations: list[str] = field(default_factory=list)

    @property
    def personal(self) -> bool:
        is_the_user = _USER_TYPE.fullmatch(self.kind) or _USER_NAME.fullmatch(self.name)
        return bool(is_the_user or _PERSON_TYPE.fullmatch(self.kind))


class ServerMemory(Importer):
    description = "server-memory's JSON"

    def recognises(self, candidate: Candidate) -> bool:
        if not candidate.mentions("entityType", "relationType", "observations", "_aim"):
            return False
        first = candidate.first_row()
        return first is not None and (_is_marker(first) or _is_graph(first))

    def read(self, candidate: Candidate) -> None:
        source, entities = candidate.source, _entities(candidate.rows())
        if not entities:
            self.batch.skip(source.name, "empty")
        all_personal = source.personal or bool(_PERSONAL_FILE.search(source.path.stem))
        for entity in entities:
            parts = [_bullets(entity.facts), entity.relations and f"Relations:\n\n{_bullets(entity.relations)}"]
            name = f"{source.name}#{entity.name}"
            personal = all_personal or entity.personal
            self.batch.add(
                Item(
                    # Graphs of the same name meet in the capsules.
                    key=f"{source.path}#{entity.name}" if personal else name,
                    source=name,
                    work=Work(key=source.name, title=f"Import {source.name}"),
                    title=entity.name,
                    content="\n\n".join(part for part in parts if part),
                    compound=entity.kind,
                    personal=personal,
                ),
                source,
            )


def _is_marker(row: Row) -> bool:
    """mcp-knowledge-graph opens each of its files with this line."""
    return row.has_value("type", "_aim")


def _is_graph(row: Row) -> bool:
    return ("entities" in row and "relations" in row) or "entityType" in row or "relationType" in row


def _entities(rows: Iterable[Row]) -> list[_Entity]:
    entities: dict[str, _Entity] = {}
    relations = []
    for line in rows:
        if _is_marker(line):
            continue
        for row in [*line.rows("entities"), *line.rows("relations")] if "entities" in line else [line]:
            if row.text("from") and row.text("to"):
                relations.append((row.text("from"), row.text("relationType") or "relates to", row.text("to")))
            elif name := row.text("name"):
                entity = entities.setdefault(name, _Entity(name))
                entity.kind = row.text("entityType").lower()
                entity.facts += row.texts("observations")
            else:
                raise row.fault("is neither an entity with a `name`, nor a relation with `from` and `to`")
        if len(entities) > MAX_ITEMS:
            raise Unreadable(
                "The graph is over the limit of {max_items:,} entities. Split it.", line.line, max_items=MAX_ITEMS
            )
    for start, kind, end in relations:
        for name in filter(_USER_NAME.fullmatch, (start, end)):
            entities.setdefault(name, _Entity(name))
        known = [entities[name] for name in (start, end) if name in entities]
        ends = known or [entities.setdefault(start, _Entity(start))]
        # What relates to a person is personal.
        for entity in [entity for entity in ends if entity.personal] or ends:
            entity.relations.append(f"{start} {kind} {end}")
    return list(entities.values())


def _bullets(lines: list[str]) -> str:
    return "\n".join("- " + line.strip().replace("\n", "\n  ") for line in dict.fromkeys(lines) if line.strip())
