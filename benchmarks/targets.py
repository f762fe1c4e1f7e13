"""The speed benchmark's figures, and each against its target."""

from benchmarks import harness

Key = tuple[str, str, int]
Figures = dict[Key, float]

K1, K10, K100 = 1_000, 10_000, 100_000
# Our measure and size, what it is divided by (if anything), and the most that the result may be.
TARGETS: list[tuple[str, int, Key | None, float]] = [
    ("search", K1, ("search", "server-memory", K1), 1),
    ("search", K1, ("search", "basic-memory", K1), 1 / 8),
    ("search", K10, ("search", "server-memory", K10), 1 / 10),
    ("search, p95", K10, ("search", "Pillbox", K10), 4),
    ("search", K100, ("search", "Pillbox", K10), 2),
    ("search, p95", K100, ("search, p95", "Pillbox", K10), 2),
    ("store", K10, ("store", "server-memory", K10), 1 / 20),
    ("store", K100, ("store", "Pillbox", K10), 2),
    ("context with a query", K10, ("search", "Pillbox", K10), 3),
    ("first index", K10, ("first index", "floor", K10), 2.5),
    ("first index", K100, ("first index", "Pillbox", K10), 12),
    ("search after a pull", K10, ("first index", "Pillbox", K10), 1 / 10),
    *(("start", size, ("start", "bare SDK", size), 1.15) for size in (K1, K10, K100)),
    ("`pillbox search`", K10, ("start", "bare SDK", K10), 1 / 2),
    ("`pillbox context`", K10, ("start", "bare SDK", K10), 1 / 2),
    ("hybrid search", K10, ("keyword search", "Pillbox", K10), 3),
    ("peak MB", K10, None, 124),
    ("peak MB", K100, None, 400),
]


def report(figures: Figures) -> None:
    sizes = sorted({size for _, _, size in figures})
    rows = [
        [measure, name, *(_number(figures.get((measure, name, size))) for size in sizes)]
        for measure, name in sorted({key[:2] for key in figures})
    ]
    harness.print_table(["Milliseconds, unless MB", "Server", *(f"{size:,}" for size in sizes)], rows)
    rows = []
    for measure, size, against, most in TARGETS:
        if (measure, "Pillbox", size) in figures and (against is None or against in figures):
            value = figures[measure, "Pillbox", size] / (figures[against] if against else 1)
            basis = "{1}: {0}, {2:,}".format(*against) if against else ""
            rows.append([f"{measure}, {size:,}", basis, f"{value:.3g}", f"{most:.3g}"])
    harness.print_table(["Pillbox", "Divided by", "Result", "Aim, at most"], rows)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.1f}"
