"""Times Potok and its peers against a private Kafka, and checks their outputs. See docs/performance.md."""

import argparse
import math
import signal
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from . import chart, faults, handover, programs, report, results, shapes, subjects
from .latency import latency
from .programs import Failure
from .recovery import recovery
from .results import Results
from .session import Session
from .stack import running_stack
from .throughput import throughput
from .workloads import WORKLOADS


class Benchmark(NamedTuple):
    purpose: str
    run: Callable[[Session, list[str]], None]
    names: Collection[str] = ()


def _all(session: Session, _: list[str]) -> None:
    for name, benchmark in BENCHMARKS.items():
        if name not in ("scale-out", "all"):  # A takeover begins with a scale-out.
            benchmark.run(session, [])


BENCHMARKS = {
    "throughput": Benchmark("time a backlog, beside the peers", throughput, WORKLOADS),
    "latency": Benchmark("time the ledger from input to committed output", lambda session, _: latency(session)),
    "recovery": Benchmark("time the ledger from a kill to new output", lambda session, _: recovery(session)),
    "bad-records": Benchmark("time the ledger over bad records", lambda session, _: faults.bad_records(session)),
    "older-schema": Benchmark("time the ledger over other schemas", lambda session, _: faults.older_schema(session)),
    "scale-out": Benchmark(
        "time the pauses when a second copy joins",
        lambda session, cases: handover.handover(session, cases, then_kill=False),
        handover.CASES,
    ),
    "takeover": Benchmark(
        "the same, and then the pause when the first copy is lost",
        lambda session, cases: handover.handover(session, cases, then_kill=True),
        handover.CASES,
    ),
    "shapes": Benchmark("time Potok alone on other shapes of data and pipelines", shapes.shapes, shapes.NAMES),
    "all": Benchmark("all of the above", _all),
}


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError
    return float(text)


def count(text: str) -> int:
    positive(text)
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="integration-tests/benchmark/run", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, benchmark in BENCHMARKS.items():
        command = commands.add_parser(name, help=benchmark.purpose)
        command.set_defaults(names=[])
        if benchmark.names:
            command.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(benchmark.names)}")
        command.add_argument(
            "--subjects", nargs="+", default=[], metavar="NAME[,ARG...]", help=" ".join(subjects.NAMES)
        )
        command.add_argument("--runs", type=count, default=1, help="repeats each measurement, and reports medians")
        command.add_argument("--scale", type=positive, default=1.0, help="multiplies the input")
        command.add_argument("--seed", type=count, default=1)
        command.add_argument("--cut-off", type=positive, default=25.0, help="seconds of output for a Java peer")
        command.add_argument("--json", type=Path, metavar="FILE", help="adds each result to this file")
    command = commands.add_parser("micro", help="time the engine, the store and the codecs, with no broker")
    command.add_argument("filters", nargs="*", metavar="TEXT", help="engine, store, codecs, or part of a name")
    command.add_argument("--scale", type=positive, default=1.0, help="multiplies the work")
    command = commands.add_parser("report", help="print the tables of a file of results")
    command.add_argument("file", type=Path)
    command.add_argument("--chart", type=Path, metavar="SVG", help="default: beside the file, if it has throughputs")
    commands.add_parser("prepare", help="fetch and build all that the benchmarks on Kafka need")
    options = parser.parse_args()
    for name in getattr(options, "names", []):
        if name not in (known := BENCHMARKS[options.command].names):
            parser.error(f"{options.command} has no `{name}`; it has {', '.join(known)}")
    for label in getattr(options, "subjects", []):
        if label.split(",")[0] not in subjects.NAMES:
            parser.error(f"there is no subject `{label}`; there are {', '.join(subjects.NAMES)}")
    return options


def measure(options: argparse.Namespace) -> None:
    if options.json:
        options.json.touch()
    programs.binaries("potok-feed")
    with running_stack() as stack:
        session = Session(
            stack, options.seed, options.scale, options.runs, options.cut_off, options.subjects, options.json
        )
        try:
            BENCHMARKS[options.command].run(session, options.names)
        finally:
            print(f"\n{report.markdown(Results(session.results))}")
    if session.failures:
        raise Failure(f"{session.failures} of the measurements")


def show(file: Path, picture: Path | None) -> None:
    found = Results(results.read(file))
    if not found.rows:
        raise Failure(f"{file} has no results")
    print(report.markdown(found))
    if picture or any(row.benchmark == "throughput" and row.subject == "potok" for row in found.rows):
        picture = picture or file.with_suffix(".svg")
        picture.write_text(chart.svg(found), encoding="utf-8")
        print(f"The chart is {picture}", file=sys.stderr)


def main() -> None:
    options = parse()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    match options.command:
        case "prepare":
            programs.prepare()
        case "micro":
            programs.micro(options.filters, options.scale)
        case "report":
            show(options.file, options.chart)
        case _:
            measure(options)


try:
    main()
except (Failure, OSError) as failure:
    sys.exit(f"FAILED: {failure}")
except KeyboardInterrupt:
    sys.exit(130)
