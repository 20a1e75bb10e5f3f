"""Potok alone, timed for each input, so that one case can be held against another."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from .backlog import drain
from .feed import Feed
from .results import Figures
from .session import Session
from .subjects import Subject
from .workloads import Workload


@dataclass(frozen=True)
class Case:
    name: str
    workload: Workload
    program: str = "potok-examples"
    variables: dict[str, str] = field(default_factory=dict)
    # The names of the cases that it is compared with: its `base`, and itself with a `smaller` input.
    against: dict[str, str] = field(default_factory=dict)
    # It is not done until its changelog has this many records for each input.
    changes: int = 0


def per_input(seconds: float, cpu: float, inputs: int, peak: float) -> Figures:
    return {"ns/input": seconds / inputs * 1e9, "CPU ns/input": cpu / inputs * 1e9, "peak MiB": peak, "s": seconds}


def _turn(session: Session, feed: Feed, case: Case, subject: Subject) -> Figures:
    """The time runs from the first running task to the last commit."""
    session.warm_up(feed, subject, case.variables)
    with session.fresh(feed, subject, case.variables) as instance:
        also = {f"{instance.pipeline}.changelog": case.changes * feed.inputs}
        progress = drain(feed, instance, also=also, poll=0.025)
        first, last = progress.working, progress.samples[-1]
        figures = per_input(last.at - first.at, last.cpu - first.cpu, feed.inputs, instance.peak_mebibytes())
        feed.check_all(instance)
        return figures | ({"dead letters": feed.dead_letters} if feed.dead_letters else {})


def run_cases(session: Session, benchmark: str, cases: Iterable[Case]) -> None:
    """Cases that differ only in what is run share one loaded input."""
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(repr(case.workload.for_example("")), []).append(case)
    for group in groups.values():
        feed = session.load(group[0].workload)
        for case in group:
            feed.workload = case.workload
            turn = partial(_turn, session, feed, case)
            session.measure((benchmark, case.name), session.potoks(case.program), turn, **case.against)
