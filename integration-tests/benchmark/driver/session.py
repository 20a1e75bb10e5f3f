"""What the benchmarks of one command share: the servers, the options, and the results so far."""

import itertools
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from confluent_kafka import KafkaException

from . import subjects
from .backlog import drain
from .feed import Feed
from .instance import Instance
from .programs import Failure
from .results import Figures, Result, number
from .stack import Stack
from .subjects import Subject
from .workloads import BALANCE, Workload

WARM_UP_SECONDS = 8
_pipelines = itertools.count(1)


@dataclass
class Session:
    stack: Stack
    seed: int
    scale: float
    runs: int
    cut_off: float
    named_subjects: list[str]
    file: Path | None
    results: list[Result] = field(default_factory=list)
    failures: int = 0
    _began: str = field(default_factory=lambda: time.strftime("%Y-%m-%dT%H:%M:%S"))
    _is_warm: bool = False

    def seconds(self, usual: float) -> float:
        """A duration, which a scale below 1 shortens."""
        return max(usual * min(self.scale, 1), min(usual, 1))

    def subjects(self, *peers: str) -> list[Subject]:
        """Those that were named, or else Potok and these."""
        return subjects.resolve(self.named_subjects or ["potok", *peers], "potok-examples")

    def potoks(self, program: str = "potok-examples") -> list[Subject]:
        named = [label for label in self.named_subjects if label.split(",")[0] == "potok"]
        return subjects.resolve(named or ["potok"], program)

    def turns(self, all_subjects: Sequence[Subject]) -> Iterator[tuple[int, Subject]]:
        """Every subject once in each run, each run beginning with the next."""
        for run in range(self.runs):
            first = run % len(all_subjects)
            yield from ((run, subject) for subject in [*all_subjects[first:], *all_subjects[:first]])

    def load(self, workload: Workload) -> Feed:
        feed = Feed(self.stack, workload, self.seed)
        feed.add(round(workload.count * self.scale))
        if feed.inputs and not feed.outputs:
            raise Failure(f"so little input gives {workload.example} no output; raise --scale")
        if feed.inputs > 100_000:
            os.sync()  # Or the first subject would pay for writing it out.
        return feed

    def warm_up(self, feed: Feed, subject: Subject, variables: dict[str, str]) -> None:
        """The first time, runs a subject unmeasured: a cold broker would slow whichever came first."""
        deadline = time.monotonic() + self.seconds(WARM_UP_SECONDS)
        while not self._is_warm:
            self._is_warm = True
            with self.fresh(feed, subject, variables) as instance:
                drain(feed, instance, cut_off=deadline - time.monotonic())
            self._is_warm = time.monotonic() > deadline

    def fresh(self, feed: Feed, subject: Subject, variables: dict[str, str] | None = None) -> Instance:
        """A copy of a pipeline that has never run. Its name is new, so that no dead member has to time out."""
        feed.clear_outputs()
        return self.copy(feed, subject, f"bench-{next(_pipelines)}", "a", variables or {})

    def copy(self, feed: Feed, subject: Subject, pipeline: str, name: str, variables: dict[str, str]) -> Instance:
        variables = variables | subject.variables()
        if not subject.is_potok:
            variables = variables | {"BALANCE_SCHEMA_ID": str(self.stack.register("peer-balance", BALANCE))}
        return Instance(self.stack, subject.command(feed.workload.example, pipeline, name), pipeline, name, variables)

    def record(self, name: tuple[str, str], subject: Subject, run: int, figures: Figures, **against: str) -> None:
        """`name` is the benchmark and the case."""
        result = Result(*name, subject.label, self.scale, self.seed, f"{self._began}/{run + 1}", figures, against)
        self.results.append(result)
        if self.file:
            result.append_to(self.file)
        shown = ", ".join(f"{number(value)} {figure}" for figure, value in figures.items())
        print(f"{' '.join(name)}, {subject.label}, run {run + 1}: {shown}")

    def attempt(self, name: tuple[str, str], subject: Subject, work: Callable[[], None]) -> None:
        """A failure is reported and counted, and does not cost the other measurements."""
        try:
            work()
        except (Failure, KafkaException) as failure:
            self.failures += 1
            self.stack.keep_logs = True
            print(f"FAILED: {' '.join(name)}, {subject.label}: {failure}", file=sys.stderr)

    def measure(
        self, name: tuple[str, str], all_subjects: Sequence[Subject], turn: Callable[[Subject], Figures], **against: str
    ) -> None:
        """Records what `turn` finds for each subject in each run."""
        for run, subject in self.turns(all_subjects):
            if run == 0 or subject.name != "floor" or self.named_subjects:  # The floor has no goal to be held to.
                self.attempt(name, subject, lambda: self.record(name, subject, run, turn(subject), **against))  # noqa: B023
