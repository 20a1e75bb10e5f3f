"""Results as Markdown tables of medians."""

from . import goals
from .results import Results, Row, number


def _table(title: str, lines: list[dict[str, str]]) -> str:
    columns = list(dict.fromkeys(column for line in lines for column, cell in line.items() if cell))
    rows = [columns, *([line.get(column, "") for column in columns] for line in lines)]
    text = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([f"### {title}", "", text[0], "|---" * len(columns) + "|", *text[1:], ""])


def _case(row: Row) -> str:
    return row.case if row.scale == 1 else f"{row.case}, scale {row.scale:g}"


def _cells(results: Results, row: Row) -> dict[str, str]:
    runs = list(results.rows[row].values())
    figures = list(dict.fromkeys(figure for run in runs for figure in run.figures))
    values = {figure: results.median(row, figure) for figure in figures}
    for relation, case in runs[0].against.items():
        for figure in figures[:2]:
            values[f"{figure} over {relation}"] = results.ratio(row, row._replace(case=case), figure)
    if row.subject != "potok":
        values[f"potok's {figures[0]} over this"] = results.ratio(row._replace(subject="potok"), row, figures[0])
    shown = {column: number(value) for column, value in values.items() if value is not None}
    return {"Case": _case(row), "Subject": row.subject, "Runs": str(len(runs))} | shown


def markdown(results: Results) -> str:
    tables = []
    for benchmark in dict.fromkeys(row.benchmark for row in results.rows):
        rows = [row for row in results.rows if row.benchmark == benchmark]
        # A shape's two sizes stand together, whatever the order in which they ran.
        names = [row.case.split(",")[0] for row in rows]
        rows.sort(key=lambda row: (row.scale, names.index(row.case.split(",")[0])))
        tables.append(_table(f"`{benchmark}`", [_cells(results, row) for row in rows]))
    judged = [
        {"Benchmark": row.benchmark, "Case": _case(row), "Subject": row.subject * (row.subject != "potok")} | cells
        for row, cells in goals.lines(results)
    ]
    return "\n".join([_table("Goals", judged), *tables] if judged else tables)
