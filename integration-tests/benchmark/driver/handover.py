"""Pauses in the ledger's output when a second copy joins, and when the first is then lost for good."""

import re
import time
from collections.abc import Callable
from functools import partial

from .backlog import drain
from .feed import Feed
from .instance import Instance
from .results import Figures
from .session import Session
from .stack import PARTITIONS
from .subjects import Subject
from .traffic import PATIENCE_SECONDS, Traffic
from .workloads import many_accounts

CASES = {"standby": "true", "no-standby": "false"}
ALL = set(range(PARTITIONS))


class Pauses:
    """Each partition's longest time without output, from now on."""

    def __init__(self, traffic: Traffic, *instances: Instance) -> None:
        self._traffic, self._instances = traffic, instances
        self._last = dict.fromkeys(ALL, time.monotonic())
        self._longest = dict.fromkeys(ALL, 0.0)
        self._arrivals: dict[int, list[tuple[float, float]]] = {partition: [] for partition in ALL}

    def watch_until(self, what: str, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not done():
            if time.monotonic() > deadline:
                raise self._instances[-1].failure(f"waited {PATIENCE_SECONDS} s for {what}")
            for partition, due, at in self._traffic.flow(0.05, *self._instances):
                self._longest[partition] = max(self._longest[partition], at - self._last[partition])
                self._last[partition] = at
                self._arrivals[partition].append((due, at))

    def flowed_at(self, partitions: set[int], after: float) -> float | None:
        """When all of them had given the balance of a payment that was due after that time."""
        firsts = [next((at for due, at in self._arrivals[each] if due >= after), None) for each in partitions]
        return None if None in firsts else max(filter(None, firsts))

    def await_flow(self, after: float) -> None:
        self.watch_until("output on every partition", lambda: self.flowed_at(ALL, after) is not None)

    def longest(self, partitions: set[int]) -> float:
        return max(self._longest[partition] for partition in partitions)


def _scale_out(session: Session, traffic: Traffic, first: Instance, second: Instance) -> tuple[Figures, set[int]]:
    """Also returns the partitions that moved."""
    moved: set[int] = set()

    def has_its_share() -> bool:
        moved.clear()
        moved.update(session.stack.members(first.pipeline).get("b", ()))
        return len(moved) == PARTITIONS // 2

    pauses = Pauses(traffic, first, second)
    second.start()
    pauses.watch_until("the second copy to own its share", has_its_share)
    owned = time.monotonic()
    # The margin keeps the old owner's last outputs from being taken for the new one's first.
    pauses.await_flow(owned + 2)
    figures = {"s, moved": pauses.longest(moved), "s, others": pauses.longest(ALL - moved)}
    return figures | {"s until owned": owned - second.started}, moved


def _takeover(session: Session, traffic: Traffic, first: Instance, second: Instance, lost: set[int]) -> Figures:
    pauses, log = Pauses(traffic, second), session.stack.broker_log()
    transactional_id = re.escape(f"transactionalId {first.pipeline}.a.")
    ending = re.compile(f"(Completed rollback of ongoing transaction for|Initialized) {transactional_id}")
    first.kill()
    killed = time.monotonic()
    ends: dict[str, float] = {}

    def flows_again() -> bool:
        if "session" not in ends and "a" not in session.stack.members(first.pipeline):
            ends["session"] = time.monotonic()
        if any(map(ending.search, log.new_lines())):
            ends["transaction"] = time.monotonic()
        return "session" in ends and pauses.flowed_at(ALL, killed) is not None

    pauses.watch_until("the lost partitions to flow", flows_again)
    flowed = pauses.flowed_at(lost, killed) or killed
    pauses.await_flow(time.monotonic())
    figures = {"s after both": flowed - max(ends.values()), "s after the kill": flowed - killed}
    figures |= {f"s after the {what}": flowed - at for what, at in ends.items()}
    return figures | {"s, others": pauses.longest(ALL - lost)}


def _turn(session: Session, feed: Feed, case: str, subject: Subject, run: int, then_kill: bool) -> None:
    variables, found = {"POTOK_STANDBY": CASES[case]}, {}
    with (
        session.fresh(feed, subject, variables) as first,
        session.copy(feed, subject, first.pipeline, "b", variables) as second,
    ):
        drain(feed, first)
        with Traffic(feed) as traffic:
            traffic.await_flow(first)
            list(traffic.flow(session.seconds(3), first))
            found["scale-out"], moved = _scale_out(session, traffic, first, second)
            if then_kill:
                # The copy that stays has never owned the lost partitions, and gets this long to stand by for them.
                list(traffic.flow(session.seconds(8), first, second))
                found["takeover"] = _takeover(session, traffic, first, second, ALL - moved)
        feed.check_all(second)
    for benchmark, figures in found.items():
        session.record((benchmark, case), subject, run, figures)


def handover(session: Session, cases: list[str], then_kill: bool) -> None:
    feed = session.load(many_accounts(session.scale))
    for run, subject in session.turns(session.potoks()):
        for case in cases or CASES:
            name = ("takeover" if then_kill else "scale-out", case)
            session.attempt(name, subject, partial(_turn, session, feed, case, subject, run, then_kill))
