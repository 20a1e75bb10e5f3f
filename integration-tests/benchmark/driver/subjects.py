"""The programs under test, and how each is started."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from . import programs
from .instance import COMPANION_COMMAND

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
# Potok with the Spring Boot examples as its companion, and their JVM's options.
SPRING = "spring"
COMPANION = ["-XX:+UseSerialGC", "-Xmx300m"]
# Potok with a function in Rust in place of an example's standard functions.
RUST = "rust"
NAMES = ["potok", RUST, SPRING, *FLOORS, *JAVA_PEERS]


def _java() -> str:
    return os.environ.get("PEER_JAVA", "java")


@dataclass(frozen=True)
class Subject:
    label: str
    name: str
    arguments: tuple[str, ...] = ()
    binary: Path = Path()
    specs: Path = Path()

    @property
    def is_potok(self) -> bool:
        return self.name in ("potok", RUST, SPRING)

    @property
    def is_java(self) -> bool:
        return self.name in (SPRING, *JAVA_PEERS)

    def variables(self) -> dict[str, str]:
        if self.name != SPRING:
            return {}
        options = [*COMPANION, *(each for each in self.arguments if not each.startswith("--"))]
        return {COMPANION_COMMAND: json.dumps([_java(), *options, "-jar", programs.spring_jar()])}

    def command(self, example: str, pipeline: str, instance: str) -> list[str]:
        if self.is_potok:
            own = [each for each in self.arguments if self.name != SPRING or each.startswith("--")]
            return [str(self.binary), "run", str(self.specs / f"{example}.yaml"), *own]
        if self.name in FLOORS:
            return [str(programs.binaries("potok-floor")[0]), example, FLOORS[self.name], *self.arguments]
        main_class, options, arguments = JAVA_PEERS[self.name]
        if main_class == "Streams":
            member = [f"consumer.group.instance.id={instance}", "consumer.session.timeout.ms=10000"]
            arguments = [*arguments, f"application.id={pipeline}", *member]
        options = [*options, *(each for each in self.arguments if each.startswith("-"))]
        arguments = [*arguments, *(each for each in self.arguments if not each.startswith("-"))]
        return [_java(), QUIET, *options, "-cp", programs.peer(main_class), main_class, example, *arguments]


def _potoks(label: str, arguments: tuple[str, ...], program: str) -> Iterable[Subject]:
    """The first build is `potok`; the others are `potok@` and their place in the list."""
    examples = programs.paths_in("POTOK_EXAMPLES") or [programs.ROOT / "config/examples"]
    folders = examples if program != "potok-shapes" else [programs.SHAPES]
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
        elif name in (RUST, SPRING):
            builds = _potoks(label, tuple(arguments), "potok-shapes" if name == RUST else "potok")
            subjects.append(replace(next(iter(builds)), name=name))
        else:
            subjects.append(Subject(label, name, tuple(arguments)))
    return subjects
