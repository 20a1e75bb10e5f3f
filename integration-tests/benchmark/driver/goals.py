"""The goals, and the figures that stand against each."""

from collections.abc import Iterator
from typing import NamedTuple

from .results import Results, Row, number
from .subjects import RUST, SPRING
from .throughput import HUGE, HUGE_BUDGET_MIB

RATE = "outputs/s"
# Workload: the least ratios to the best Streams and to the best Flink.
THROUGHPUT = {
    "copy": (1.5, 1.1),
    "word-count": (4, 1.1),
    "ledger": (2.5, 1.5),
    "ledger-wide": (6, 2),
    HUGE: (2, 2),
    "click-join": (7, 2),
}
# Workload: the least ratios of standard functions to the best Streams, and to Rust.
STANDARD = {"windowed-sum": (2, 0.5)}
# Workload: the least ratio of Potok with a Spring Boot companion to the best Streams.
COMPANION = {"ledger": 1, "ledger-wide": 2}
# Benchmark and case: each figure's most.
CEILINGS: dict[tuple[str, str], dict[str, float]] = {
    ("throughput", HUGE): {"peak MiB": 1.15 * HUGE_BUDGET_MIB},
    ("scale-out", "standby"): {"s, moved": 2, "s, others": 1},
    ("takeover", "standby"): {"s after both": 2},
    ("idle", "ledger"): {"CPU %": 2},
    ("idle", "word-count"): {"CPU %": 2},
    ("idle", "click-join"): {"CPU %": 2},
    ("start", "ledger"): {"s, first start": 1, "s, restart": 1},
}


class Goal(NamedTuple):
    figure: str
    # What the figure is divided by before it is held against the limit, if anything.
    other: Row | None
    limit: float


def _goals(results: Results, row: Row) -> Iterator[Goal]:
    def against(other: Row | None, figure: str, limit: float) -> Iterator[Goal]:
        if other in results.rows:
            yield Goal(figure, other, limit)

    if row.subject.startswith(SPRING):
        if row.benchmark == "throughput" and row.case in COMPANION:
            yield from against(results.best(row, "streams", RATE, highest=True), RATE, COMPANION[row.case])
        return
    if row.benchmark == "throughput" and row.case in STANDARD:
        for family, least in zip(("streams", RUST), STANDARD[row.case], strict=True):
            yield from against(results.best(row, family, RATE, highest=True), RATE, least)
    elif row.benchmark == "throughput":
        streams, flink = (results.best(row, family, RATE, highest=True) for family in ("streams", "flink"))
        for peer, limit in zip((streams, flink), THROUGHPUT[row.case], strict=True):
            yield from against(peer, RATE, limit)
        if row.case != HUGE:
            yield from against(flink, "peak MiB", 1 / 3)
    elif row.benchmark == "latency":
        yield from against(row._replace(subject="streams"), "p99 ms", 1 / 3)
        yield from against(row._replace(subject="streams"), "peak MiB", 1 / 4)
    elif row.benchmark == "recovery":
        for figure in ("s, disk kept", "s, disk lost"):
            yield from against(results.best(row, "streams", figure, highest=False), figure, 1 / 3)
    elif base := next(iter(results.rows[row].values())).against.get("base"):
        if row.benchmark == "older-schema":
            yield from against(row._replace(case=base), "ns/input", 1.2)
        elif row.benchmark == "bad-records" and row.case.startswith("1%"):
            yield from against(row._replace(case=base), "ns/input", 2)
    for figure, limit in CEILINGS.get((row.benchmark, row.case), {}).items():
        yield Goal(figure, None, limit)


def _describe(results: Results, row: Row, other: Row, figure: str) -> str:
    share = results.median(other, "% of input") or 100
    cut = f", cut off at {share:.0f}%" if share < 100 else ""
    name = other.subject if other.case == row.case else other.case
    return f"{number(results.median(other, figure) or 0)} ({name}{cut})"


def lines(results: Results) -> Iterator[tuple[Row, dict[str, str]]]:
    """A table's cells for each goal that can be judged."""
    for row in (row for row in results.rows if row.subject.startswith(("potok", SPRING))):
        for figure, other, limit in _goals(results, row):
            ours = results.median(row, figure)
            value = results.ratio(row, other, figure) if other else ours
            if ours is None or value is None:
                continue
            is_met = value >= limit if figure == RATE else value <= limit
            cells = {
                "Figure": figure,
                "Potok": number(ours),
                "Beside": _describe(results, row, other, figure) if other else "",
                "Ratio": number(value) if other else "",
                "Goal": f"{'at least' if figure == RATE else 'at most'} {limit:.3g}",
                "Met": "yes" if is_met else "**no**",
            }
            yield row, cells
