"""How many real texts redaction alters, and what it takes out of each.

DATA holds one folder for each set, as for `benchmarks.retrieval`. A text is a title, a content or a query.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

from pillbox.safety import credentials


def texts(data: Path) -> Iterator[tuple[str, str]]:
    """Each text, after a name by which to find it again."""
    for path in sorted(data.glob("*/*.jsonl")):
        with path.open(encoding="utf-8") as lines:
            for record in map(json.loads, lines):
                for field in ("title", "content", "text"):
                    if field in record:
                        yield f"{path.parent.name} {record['id']} {field}", record[field]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    named = list(texts(parser.parse_args().data))
    start = time.process_time()
    altered = [(name, text, found) for name, text in named if (found := credentials.find(text))]
    seconds = time.process_time() - start
    for name, text, found in altered:
        for first, last, kind in found:
            print(f"{name}: {kind}: {text[max(0, first - 50) : first]!r} then {text[first:last][:80]!r}")
    characters = sum(len(text) for _, text in named)
    print(f"{len(altered):,} of {len(named):,} texts are altered. {characters:,} characters took {seconds:.2f} s.")


if __name__ == "__main__":
    main()
