"""Throughput as a bar chart. It has no background, and only middle tones, so it reads on light and dark pages."""

from xml.sax.saxutils import escape

from .goals import RATE
from .programs import Failure
from .results import Results, number

TEXT = "#76808a"
# Family of subjects: its name in the chart, and its colour.
FAMILIES = {
    "potok": ("Potok", "#2f81f7"),
    "flink": ("Flink", "#c9772b"),
    "streams": ("Kafka Streams", "#2a9d8f"),
    "floor": ("bare librdkafka", "#8b949e"),
}
WIDTH, LEFT, LONGEST, BAR, GAP, TOP = 800, 112, 480, 18, 14, 40


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(text)}</text>'


def svg(results: Results) -> str:
    """Potok beside the best of each other family, at the largest scale that was run."""
    rows = [row for row in results.rows if row.benchmark == "throughput" and row.subject == "potok"]
    if not rows:
        raise Failure("there is no throughput of Potok's to draw")
    groups = []
    for ours in {row.case: row for row in sorted(rows, key=lambda row: row.scale)}.values():
        best = {family: results.best(ours, family, RATE, highest=True) for family in FAMILIES} | {"potok": ours}
        groups.append((ours.case, {family: results.median(row, RATE) or 0 for family, row in best.items() if row}))
    highest = max(rate for _, rates in groups for rate in rates.values())

    title, bold = "Committed outputs a second, exactly once", ' font-weight="600"'
    parts, y = [f"<title>{title}</title>", _text(LEFT, 20, title, f'{bold} font-size="15"')], TOP
    for case, rates in groups:
        parts.append(_text(LEFT - 10, y + 13, case, f'{bold} text-anchor="end"'))
        for family, rate in rates.items():
            (name, colour), length = FAMILIES[family], rate / highest * LONGEST
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR - 3}" rx="2" fill="{colour}"/>')
            style = f'{bold} fill="{colour}"' if family == "potok" else ""
            parts.append(_text(LEFT + length + 6, y + 12, f"{number(rate)} {name}", style))
            y += BAR
        y += GAP
    frame = f'width="{WIDTH}" height="{y}" viewBox="0 0 {WIDTH} {y}" role="img"'
    font = f'font-family="system-ui, sans-serif" font-size="13" fill="{TEXT}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame} {font}>', *parts, "</svg>", ""])
