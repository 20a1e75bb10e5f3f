"""A private Apache Kafka broker and schema registry on loopback."""

import json
import shutil
import socket
import subprocess
import sys
import tarfile
import time
import urllib.request
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from confluent_kafka import IsolationLevel, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec  # type: ignore[attr-defined]

from . import programs
from .programs import Failure

PARTITIONS = 4

Json = dict[str, Any]


def wait_for(what: str, ready: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds:.0f} s for {what}")
        time.sleep(0.05)


def _free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [int(listener.getsockname()[1]) for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Log:
    """What is written to a file from now on."""

    def __init__(self, path: Path) -> None:
        self._path, self._read = path, path.stat().st_size if path.exists() else 0

    def new_lines(self) -> list[str]:
        with self._path.open("rb") as file:
            file.seek(self._read)
            whole = file.read().rpartition(b"\n")[0]
        self._read += len(whole)
        return whole.decode(errors="replace").splitlines()


class Stack:
    broker: subprocess.Popen[bytes]

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.processes: list[subprocess.Popen[bytes]] = []
        self.keep_logs = False
        self._broker_port, self._controller_port, self._registry_port = _free_ports(3)
        self.bootstrap = f"127.0.0.1:{self._broker_port}"
        self.registry = f"http://127.0.0.1:{self._registry_port}/apis/ccompat/v6"
        self.client: Json = {"bootstrap.servers": self.bootstrap, "log_level": 0}
        self._partitions: dict[str, int] = {}

    def start(self) -> None:
        kafka, registry = programs.class_path("kafka"), Path(programs.class_path("registry")).parent
        with tarfile.open(next(registry.glob("*.tar.gz"))) as archive:
            archive.extractall(self.folder / "registry")
        http = ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={self._registry_port}"]
        jar = next(self.folder.glob("registry/*-runner.jar"))
        self._java("registry", "-Xmx300m", "-XX:TieredStopAtLevel=1", *http, "-jar", str(jar))
        controller = f"127.0.0.1:{self._controller_port}"
        settings = {
            "node.id": 1,
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://{self.bootstrap},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": self.folder / "kafka",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "log.segment.delete.delay.ms": 0,
            "offsets.topic.num.partitions": PARTITIONS,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": PARTITIONS,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
        }
        (self.folder / "kafka.properties").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        cluster = ["--cluster-id", "cG90b2stYmVuY2htYXJrMQ", "--config", "kafka.properties"]
        self._java("format", "-cp", kafka, "kafka.tools.StorageTool", "format", *cluster).wait()
        self.broker = self._java("kafka", "-Xms1g", "-Xmx1g", "-cp", kafka, "kafka.Kafka", "kafka.properties")
        wait_for("the broker", lambda: _listens(self._broker_port), 180)
        self._admin = AdminClient(self.client)
        # Asking about a group makes the broker create its offsets topic, which the floor needs and never asks for.
        self._admin.describe_consumer_groups(["benchmark"], request_timeout=60)["benchmark"].exception()
        wait_for("the registry", lambda: _listens(self._registry_port), 180)

    def _java(self, name: str, *arguments: str) -> subprocess.Popen[bytes]:
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes.append(subprocess.Popen(["java", *arguments], cwd=self.folder, stdout=log, stderr=log))
        return self.processes[-1]

    def broker_log(self) -> Log:
        return Log(self.folder / "kafka.log")

    def _ask_registry(self, path: str, body: bytes | None = None) -> Json:
        request = urllib.request.Request(f"{self.registry}/{path}", body, {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            return dict(json.load(reply))

    def register(self, subject: str, schema: Json) -> int:
        body = json.dumps({"schema": json.dumps(schema)}).encode()
        return int(self._ask_registry(f"subjects/{subject}/versions", body)["id"])

    def schema(self, schema_id: int) -> Json:
        return dict(json.loads(self._ask_registry(f"schemas/ids/{schema_id}")["schema"]))

    def create(self, topics: dict[str, int]) -> None:
        self._partitions |= topics
        for created in self._admin.create_topics([NewTopic(*topic) for topic in topics.items()]).values():
            created.result()
        wait_for("the new topics", lambda: all(self.committed_end(topic) == 0 for topic in topics), 60)

    def delete_all_but(self, kept: Collection[str] = ()) -> None:
        topics = [name for name in self._admin.list_topics().topics if name not in kept and not name.startswith("__")]
        for deleted in self._admin.delete_topics(topics).values() if topics else []:
            deleted.result()

    def committed_end(self, topic: str) -> int:
        """Offsets below the last stable one, in all partitions: committed records, markers and aborted records.

        It is -1 while the topic does not answer.
        """
        partitions = range(self._partitions.get(topic, PARTITIONS))
        ends = {TopicPartition(topic, number): OffsetSpec.latest() for number in partitions}  # type: ignore[no-untyped-call]
        try:
            replies = self._admin.list_offsets(ends, isolation_level=IsolationLevel.READ_COMMITTED)
            return sum(reply.result().offset for reply in replies.values())
        except KafkaException:
            self._admin.list_topics(topic, timeout=30)  # The client remembers that a topic was not there.
            return -1

    def members(self, group: str) -> dict[str, set[int]]:
        """The partitions of each static member. While the group rebalances, nobody has any."""
        members = self._admin.describe_consumer_groups([group])[group].result().members
        return {
            member.group_instance_id: {owned.partition for owned in member.assignment.topic_partitions}
            for member in members
        }


@contextmanager
def running_stack() -> Iterator[Stack]:
    stack = Stack(Path(mkdtemp(prefix="potok-benchmark-")))
    try:
        stack.start()
        yield stack
    except Exception:
        stack.keep_logs = True
        raise
    finally:
        for process in reversed(stack.processes):
            process.kill()
            process.wait()
        for path in stack.folder.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path.suffix != ".log":
                path.unlink()
        if stack.keep_logs:
            print(f"The logs are kept in {stack.folder}", file=sys.stderr)
        else:
            shutil.rmtree(stack.folder)
