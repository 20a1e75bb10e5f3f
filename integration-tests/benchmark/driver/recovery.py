"""The time from `kill -9` to new output on every partition, with the disk and without."""

from functools import partial

from .backlog import drain
from .feed import Feed
from .results import Figures
from .session import Session
from .subjects import Subject
from .traffic import Traffic
from .workloads import many_accounts

NAME = ("recovery", "ledger")


def _turn(session: Session, feed: Feed, subject: Subject) -> None:
    """The state is built once, and every run kills the same pipeline."""
    runs: list[Figures] = [{} for _ in range(session.runs)]
    with session.fresh(feed, subject) as instance:
        drain(feed, instance)
        with Traffic(feed) as traffic:
            list(traffic.flow(session.seconds(5), instance))
            for figures in runs:
                for figure in ("s, disk kept", "s, disk lost"):
                    list(traffic.flow(session.seconds(5), instance))
                    instance.kill()
                    if figure == "s, disk lost":
                        instance.wipe_disk()
                    instance.start()
                    figures[figure] = traffic.await_flow(instance) - instance.started
        feed.check_all(instance)
    for run, figures in enumerate(runs):
        session.record(NAME, subject, run, figures)


def recovery(session: Session) -> None:
    feed = session.load(many_accounts(session.scale))
    for subject in session.subjects("streams-txn", "streams-memory"):
        session.attempt(NAME, subject, partial(_turn, session, feed, subject))
