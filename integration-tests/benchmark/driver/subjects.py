"""The programs under test, and how each is started."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from . import programs

QUIET = "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"
ROOMY = ["-XX:+UseParallelGC", "-Xmx3g", "-Xmn512m"]
CACHED = [*ROOMY, "-Dcache=true"]
BATCHES = ["producer.batch.size=262144", "producer.compression.type=lz4", "consumer.max.poll.records=5000"]
TUNED = [*BATCHES, "num.stream.threads=2", "statestore.cache.max.bytes=268435456", "commit.interval.ms=1000"]
CHECKPOINTS = ["parallelism.default=2", "execution.checkpointing.interval=1s"]
ROCKSDB = [
    "state.backend.type=rocksdb",
    "execution.checkpointing.incremental=true",
    "taskmanager.memory.managed.size=256m",
]

# Name: main class, JVM options, arguments after the example's name.
JAVA_PEERS = {
    "streams": ("Streams", ["-Xmx256m"], ["rocksdb"]),
    "streams-rocksdb": ("Streams", CACHED, ["rocksdb", *TUNED]),
    "streams-txn": ("Streams", CACHED, ["rocksdb", *TUNED, "enable.transactional.statestores=true"]),
    "streams-memory": ("Streams", CACHED, ["memory", *TUNED]),
    "streams-quick": ("Streams", ROOMY, ["memory", "commit.interval.ms=10", "poll.ms=5", "producer.linger.ms=5"]),
    "flink-heap": ("Flink", ROOMY, CHECKPOINTS),
    "flink-rocksdb": ("Flink", ROOMY, [*CHECKPOINTS, *ROCKSDB]),
    "flink-quick": ("Flink", ROOMY, ["parallelism.default=2", "execution.checkpointing.interval=100ms"]),
}
# Name: the length of an epoch in milliseconds.
FLOORS = {"floor": "300", "floor-quick": "1"}
NAMES = ["potok", *FLOORS, *JAVA_PEERS]


@dataclass(frozen=True)
class Subject:
    label: str
    name: str
    arguments: tuple[str, ...] = ()
    binary: Path = Path()
    specs: Path = Path()

    @property
    def is_potok(self) -> bool:
        return self.name == "potok"

    @property
    def is_java(self) -> bool:
        return self.name in JAVA_PEERS

    def command(self, example: str, pipeline: str, instance: str) -> list[str]:
        if self.is_potok:
            return [str(self.binary), "run", str(self.specs / f"{example}.yaml"), *self.arguments]
        if self.name in FLOORS:
            return [str(programs.binaries("potok-floor")[0]), example, FLOORS[self.name], *self.arguments]
        main_class, options, arguments = JAVA_PEERS[self.name]
        if main_class == "Streams":
            member = [f"consumer.group.instance.id={instance}", "consumer.session.timeout.ms=10000"]
            arguments = [*arguments, f"application.id={pipeline}", *member]
        options = [*options, *(each for each in self.arguments if each.startswith("-"))]
        arguments = [*arguments, *(each for each in self.arguments if not each.startswith("-"))]
        java = os.environ.get("PEER_JAVA", "java")
        return [java, QUIET, *options, "-cp", programs.peer(main_class), main_class, example, *arguments]


def _potoks(label: str, arguments: tuple[str, ...], program: str) -> Iterable[Subject]:
    """The first build is `potok`; the others are `potok@` and their place in the list."""
    examples = programs.paths_in("POTOK_EXAMPLES") or [programs.ROOT / "config/examples"]
    folders = examples if program == "potok-examples" else [programs.SHAPES]
    for number, binary in enumerate(programs.binaries(program)):
        numbered = label.replace("potok", f"potok@{number + 1}", 1) if number else label
        yield Subject(numbered, "potok", arguments, binary, folders[min(number, len(folders) - 1)])


def resolve(labels: Iterable[str], program: str) -> list[Subject]:
    """Each label is `NAME[,ARGUMENT...]`."""
    subjects: list[Subject] = []
    for label in labels:
        name, *arguments = label.split(",")
        if name == "potok":
            subjects += _potoks(label, tuple(arguments), program)
        else:
            subjects.append(Subject(label, name, tuple(arguments)))
    return subjects
