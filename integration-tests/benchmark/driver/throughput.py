"""The rate at which Potok and its peers work off one backlog."""

import math
from dataclasses import replace
from functools import partial

from .backlog import Progress, drain, judge
from .feed import Feed
from .results import Figures
from .session import Session
from .subjects import RUST, Subject
from .workloads import WORKLOADS

HUGE = "ledger-huge"
HUGE_BUDGET_MIB = 256

# The configuration of each peer that has been the fastest; and Potok with a companion, where that has a goal.
PEERS = {
    "copy": ("streams-txn", "flink-heap", "floor"),
    "word-count": ("streams-memory", "flink-heap", "floor"),
    "ledger": ("spring", "streams-txn", "flink-heap", "floor"),
    "ledger-wide": ("spring", "streams-txn", "flink-heap", "floor"),
    HUGE: ("streams", "flink-rocksdb"),
    "click-join": ("streams-memory", "flink-heap"),
    "windowed-sum": (RUST, "streams-memory"),
}


def _steady(progress: Progress) -> Figures:
    """Rates from 40% to 95% of the output, which leaves out start-up, JIT warm-up and the last commit's wait.

    With no commit before 40%, they count from the launch. "whole run/s" always does.
    """
    samples, total = progress.samples, progress.samples[-1].outputs
    first = [sample for sample in samples if sample.outputs <= 0.4 * total][-1]
    last = next(sample for sample in samples if sample.outputs >= 0.95 * total)
    outputs = last.outputs - first.outputs
    return {
        "outputs/s": outputs / (last.at - first.at),
        "CPU ns/output": (last.cpu - first.cpu) / outputs * 1e9,
        "broker ns/output": (last.broker_cpu - first.broker_cpu) / outputs * 1e9,
        "whole run/s": last.outputs / last.at,
        "% of input": min(100, 100 * total / progress.wanted),
    }


def _turn(session: Session, feed: Feed, name: str, subject: Subject) -> Figures:
    variables = {"POTOK_MEMORY": f"{HUGE_BUDGET_MIB}MiB"} if name == HUGE else {}
    # State takes longer to outgrow memory than a JVM takes to warm up.
    cut_off = session.cut_off * (2 if name == HUGE else 1) if subject.is_java else math.inf
    session.warm_up(feed, subject, variables)
    with session.fresh(feed, subject, variables) as instance:
        progress = drain(feed, instance, cut_off)
        figures = _steady(progress) | {"peak MiB": instance.peak_mebibytes()}
        judge(feed, instance, progress)
        return figures


def throughput(session: Session, names: list[str]) -> None:
    for name in names or WORKLOADS:
        workload, subjects = WORKLOADS[name], session.subjects(*PEERS[name])
        subjects = [each for each in subjects if each.name != RUST or RUST in PEERS[name]]
        if name == "click-join":
            subjects = [each for each in subjects if not each.name.startswith("floor")]
            # With too many timers for its input, none would come due.
            workload = replace(workload, keys=round(workload.keys * min(session.scale, 1)))
        if subjects:
            session.measure(("throughput", name), subjects, partial(_turn, session, session.load(workload), name))
