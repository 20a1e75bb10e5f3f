"""Payments at a steady rate, and the moments at which their balances can be read."""

import io
import time
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import fastavro
from confluent_kafka import Consumer, TopicPartition

from .feed import Feed
from .instance import Instance
from .programs import Failure
from .stack import PARTITIONS
from .workloads import BALANCE

RATE = 5_000
PATIENCE_SECONDS = 180
_BALANCE = fastavro.parse_schema(BALANCE)


class Arrival(NamedTuple):
    """A committed balance. Times are those of `time.monotonic`."""

    partition: int
    # When the schedule had its payment sent, so a sender that falls behind hides no delay.
    due: float
    at: float


class Traffic:
    def __init__(self, feed: Feed) -> None:
        self._feed, self._first = feed, feed.inputs
        eager = {"fetch.wait.max.ms": 10, "fetch.queue.backoff.ms": 5, "isolation.level": "read_committed"}
        self._reader = Consumer(feed.stack.client | eager | {"group.id": "benchmark", "enable.auto.commit": False})
        partitions = [TopicPartition(feed.workload.output, number) for number in range(PARTITIONS)]
        for partition in partitions:
            partition.offset = self._reader.get_watermark_offsets(partition, timeout=30)[1]
        self._reader.assign(partitions)
        self._sender = feed.start_adding(f"--rate={RATE}")
        if not self._sender.stdout or not (began := self._sender.stdout.readline()):
            raise Failure("the traffic did not start")
        self._began = float(began) - time.time() + time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()
        self._feed.finish_adding(self._sender)

    def poll(self, *instances: Instance) -> list[Arrival]:
        """Every fifth of the balances that have come since the last call."""
        for instance in instances:
            instance.must_be_alive()
        messages = [message for message in self._reader.consume(10_000, 0.001) if not message.error()]
        now, arrivals = time.monotonic(), []
        for message in messages[::5]:
            balance: Any = fastavro.schemaless_reader(io.BytesIO((message.value() or b"")[5:]), _BALANCE, None)
            due = self._began + (balance["last_payment"] - self._first) / RATE
            arrivals.append(Arrival(message.partition() or 0, due, now))
        return arrivals

    def flow(self, seconds: float, *instances: Instance) -> Iterator[Arrival]:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            yield from self.poll(*instances)

    def await_flow(self, *instances: Instance) -> float:
        """Returns the time by which every partition had given the balance of a payment from after this call."""
        start, partitions = time.monotonic(), set()
        for arrival in self.flow(PATIENCE_SECONDS, *instances):
            if arrival.due >= start:
                partitions.add(arrival.partition)
            if len(partitions) == PARTITIONS:
                return arrival.at
        raise instances[-1].failure(f"a partition gave no new output for {PATIENCE_SECONDS} s")
