"""The time from a payment to its committed balance, under light traffic."""

import statistics
from functools import partial

from .results import Figures
from .session import Session
from .subjects import Subject
from .traffic import Traffic
from .workloads import ledger


def _turn(session: Session, subject: Subject) -> Figures:
    feed, seconds = session.load(ledger(10_000, 0)), session.seconds(10)
    with session.fresh(feed, subject) as instance:
        with Traffic(feed) as traffic:
            instance.start()
            traffic.await_flow(instance)
            # A JVM has to warm up: the subject's, or at first the broker's.
            list(traffic.flow(session.seconds(20 if subject.is_java or not session.results else 3), instance))
            cpu = instance.cpu()
            delays = [(arrival.at - arrival.due) * 1000 for arrival in traffic.flow(seconds, instance)]
            usage = {"CPU %": (instance.cpu() - cpu) / seconds * 100, "peak MiB": instance.peak_mebibytes()}
        feed.check_all(instance)
        if len(delays) < 100:
            raise instance.failure("too few balances came to take percentiles")
    percentiles = statistics.quantiles(delays, n=100)
    return {"p99 ms": percentiles[98], "p50 ms": percentiles[49]} | usage


def latency(session: Session) -> None:
    session.measure(("latency", "ledger"), session.subjects("streams"), partial(_turn, session))
