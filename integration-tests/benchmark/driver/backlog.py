"""Follows a program as it works off a backlog."""

import math
import time
from dataclasses import dataclass
from typing import NamedTuple

from .feed import Feed
from .instance import Instance, cpu_seconds
from .workloads import DEAD_LETTERS

STALL_SECONDS = 90
# Fewer offsets than this may be nothing but markers.
FIRST_OUTPUTS = 1_000


class Sample(NamedTuple):
    """Seconds since the launch, what was committed by then, and the CPU seconds that were used."""

    at: float
    outputs: int
    cpu: float
    broker_cpu: float


@dataclass
class Progress:
    # The launch, and then one each time that more was committed.
    samples: list[Sample]
    wanted: int
    # When Potok said that a task is running; or the launch.
    working: Sample

    @property
    def is_finished(self) -> bool:
        return self.samples[-1].outputs >= self.wanted


def drain(
    feed: Feed, instance: Instance, cut_off: float = math.inf, also: dict[str, int] | None = None, poll: float = 0.05
) -> Progress:
    """Starts the program, and waits for its outputs and dead letters and for so many records in the topics `also`.

    It stops waiting at the first commit that comes `cut_off` seconds after the first outputs.
    """
    stack, output = feed.stack, feed.workload.output
    ends = {output: feed.outputs, DEAD_LETTERS: feed.dead_letters} | (also or {})
    launch = Sample(0, 0, 0, cpu_seconds(stack.broker.pid))
    progress = Progress([launch], sum(ends.values()), launch)
    samples, deadline = progress.samples, math.inf
    instance.start()
    while not progress.is_finished and samples[-1].at <= deadline:
        time.sleep(poll)
        instance.must_be_alive()
        found = {topic: max(stack.committed_end(topic), 0) for topic, end in ends.items() if end}
        outputs = sum(min(found[topic], ends[topic]) for topic in found)
        if outputs >= progress.wanted:
            # The last commit counts whole, though it may go past what had to come.
            outputs += min(found[output] - feed.outputs, feed.optional)
        now = Sample(time.monotonic() - instance.started, outputs, instance.cpu(), cpu_seconds(stack.broker.pid))
        if len(samples) == 1 and progress.working is launch and "task is running" in "".join(instance.log.new_lines()):
            progress.working = now if outputs == 0 else launch
        if outputs > samples[-1].outputs:
            samples.append(now)
            if outputs >= FIRST_OUTPUTS:
                deadline = min(deadline, now.at + max(cut_off, 0))
        elif now.at > samples[-1].at + STALL_SECONDS:
            raise instance.failure(f"nothing was committed for {STALL_SECONDS} s, at {found} of {ends}")
        if found[output] > 1.05 * (feed.outputs + feed.optional) + 20_000:
            raise instance.failure("offsets cannot stand for outputs, since many records were aborted or repeated")
    return progress


def judge(feed: Feed, instance: Instance, progress: Progress) -> None:
    if progress.is_finished:
        feed.check_all(instance)
    else:
        instance.kill()
        feed.check_so_far()
