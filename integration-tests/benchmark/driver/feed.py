"""A workload's input in its topics, and the verdict on what a program makes of it."""

import json
import math
import subprocess
import time

from . import programs
from .instance import Instance
from .programs import Failure
from .stack import Json, Stack
from .workloads import DEAD_LETTERS, Workload

# How long to wait for the next of the last outputs. Markers bring a topic's end to its mark a little early.
LAST_OUTPUTS_SECONDS = 30


def _fields(schema: Json) -> list[str]:
    return [field["name"] for field in schema["fields"]]


class Feed:
    """Making one deletes every topic."""

    def __init__(self, stack: Stack, workload: Workload, seed: int) -> None:
        self.stack, self.workload, self._seed = stack, workload, seed
        self.inputs = self.outputs = self.optional = self.dead_letters = 0
        self._sample = [f"--partitions={workload.partitions}", f"--watched={workload.watched}"]
        self._sample.append(f"--expected={stack.folder / 'expected'}")
        self._kind = list(workload.feed)
        if workload.written_as:
            self._kind.append(f"--schema={stack.register(f'{workload.inputs[0]}-value', workload.written_as)}")
        stack.delete_all_but()
        stack.create(dict.fromkeys(workload.inputs, workload.partitions))

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        command = [str(programs.binaries("potok-feed")[0]), *arguments]
        pipe, environment = subprocess.PIPE, {"POTOK_BOOTSTRAP": self.stack.bootstrap}
        self.stack.processes.append(subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, stderr=pipe))
        return self.stack.processes[-1]

    @staticmethod
    def _counts(process: subprocess.Popen[bytes]) -> Json:
        counts, complaint = process.communicate()
        if process.returncode != 0:
            raise Failure(complaint.decode(errors="replace").strip())
        return dict(json.loads(counts))

    def start_adding(self, how_much: str) -> subprocess.Popen[bytes]:
        topics, keys = ",".join(self.workload.inputs), self.workload.keys
        options = [f"--topics={topics}", f"--keys={keys}", f"--seed={self._seed}", f"--after={self.inputs}", how_much]
        return self._start("load", *self._sample, *options, *self._kind)

    def finish_adding(self, process: subprocess.Popen[bytes]) -> None:
        counts = self._counts(process)
        self.inputs, self.outputs = counts["inputs"], counts["outputs"]
        self.optional, self.dead_letters = counts["optional"], counts["dead_letters"]

    def add(self, count: int) -> None:
        self.finish_adding(self.start_adding(f"--count={count}"))

    def clear_outputs(self) -> None:
        """Deletes all that the last program wrote."""
        self.stack.delete_all_but(self.workload.inputs)
        outputs = dict.fromkeys([self.workload.output, "floor-changelog"], self.workload.partitions)
        self.stack.create(outputs | ({DEAD_LETTERS: 1} if self.workload.example.endswith("ledger") else {}))

    def _missing(self, is_over: bool = False) -> int:
        """Fails on a wrong output; otherwise, how many of the followed outputs and the dead letters have not come."""
        schema = self.workload.output_as
        found = self._counts(self._start("check", self.workload.output, *self._sample, *["--framed"] * bool(schema)))
        if not found["seen"] and (is_over or not found["missing"]):
            raise Failure("no output could be checked; raise --scale or --cut-off")
        if schema and any(_fields(self.stack.schema(schema_id)) != _fields(schema) for schema_id in found["schemas"]):
            raise Failure("the outputs name another schema")
        letters = self._counts(self._start("count", DEAD_LETTERS))["records"] if self.dead_letters else 0
        if letters > self.dead_letters:
            raise Failure(f"there are {letters} dead letters for {self.dead_letters} bad records")
        return int(found["missing"] + self.dead_letters - letters)

    def check_so_far(self) -> None:
        self._missing(is_over=True)

    def check_all(self, instance: Instance) -> None:
        deadline, fewest = math.inf, math.inf
        while missing := self._missing():
            if missing < fewest:
                deadline, fewest = time.monotonic() + LAST_OUTPUTS_SECONDS, missing
            elif time.monotonic() > deadline:
                raise instance.failure(f"{missing} of the followed outputs and dead letters are left out")
            time.sleep(0.2)
