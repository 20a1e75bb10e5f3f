"""Measurements, and their file: a JSON object a line, so that later runs can add to it."""

import json
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from .programs import Failure

Figures = dict[str, float]


class Row(NamedTuple):
    benchmark: str
    case: str
    subject: str
    scale: float


@dataclass(frozen=True)
class Result:
    benchmark: str
    case: str
    subject: str
    scale: float
    seed: int
    # Ratios are taken only between results of the same run.
    run: str
    figures: Figures
    # The cases that this one is compared with, each under the name of the relation.
    against: dict[str, str] = field(default_factory=dict)

    def append_to(self, path: Path) -> None:
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(asdict(self)) + "\n")


def read(path: Path) -> list[Result]:
    results = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        try:
            results += [Result(**json.loads(line))] if line.strip() else []
        except (ValueError, TypeError) as error:
            raise Failure(f"{path}:{number} is not a result as --json writes it: {error}") from None
    return results


def number(value: float) -> str:
    """About three significant digits."""
    if abs(value) >= 10_000:
        return f"{round(value, -3):,.0f}"
    return f"{value:,.{0 if abs(value) >= 100 or value == 0 else 1 if abs(value) >= 10 else 2}f}"


class Results:
    """The runs of each row."""

    def __init__(self, results: Iterable[Result]) -> None:
        self.rows: dict[Row, dict[str, Result]] = {}
        for each in results:
            self.rows.setdefault(Row(each.benchmark, each.case, each.subject, each.scale), {})[each.run] = each

    def _values(self, row: Row, figure: str) -> dict[str, float]:
        return {run: each.figures[figure] for run, each in self.rows.get(row, {}).items() if figure in each.figures}

    def median(self, row: Row, figure: str) -> float | None:
        values = self._values(row, figure).values()
        return statistics.median(values) if values else None

    def ratio(self, row: Row, other: Row, figure: str) -> float | None:
        """The median of the ratios within each run that has both rows."""
        ours, theirs = self._values(row, figure), self._values(other, figure)
        ratios = [value / theirs[run] for run, value in ours.items() if theirs.get(run)]
        return statistics.median(ratios) if ratios else None

    def best(self, beside: Row, family: str, figure: str, highest: bool) -> Row | None:
        """Of the subjects whose names begin with `family`, the one that did best in the same case."""
        rows = [
            row
            for row in self.rows
            if row.subject.startswith(family) and row._replace(subject=beside.subject) == beside
        ]
        medians = {row: median for row in rows if (median := self.median(row, figure)) is not None}
        return (max if highest else min)(medians, key=medians.__getitem__, default=None)
