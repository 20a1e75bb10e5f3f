"""One copy of a program, with a disk that outlives its process."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import IO, Self

from .programs import Failure
from .stack import Log, Stack

COMPANION_COMMAND = "POTOK_COMPANION_COMMAND"


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Instance:
    process: subprocess.Popen[bytes]
    started: float
    log: Log
    _starts: Log

    def __init__(self, stack: Stack, command: list[str], pipeline: str, name: str, variables: dict[str, str]) -> None:
        self.pipeline, self._stack, self._command = pipeline, stack, command
        self._disk, self._log = stack.folder / f"{pipeline}-{name}", stack.folder / f"{pipeline}-{name}.log"
        self._peak = 0.0
        self._companions: list[int] = []
        self._environment = {
            **os.environ,
            "POTOK_BOOTSTRAP": stack.bootstrap,
            "POTOK_REGISTRY": stack.registry,
            "POTOK_STATE_DIR": str(self._disk),
            "POTOK_NAME": pipeline,
            "POTOK_INSTANCE": name,
            "POTOK_HTTP": "127.0.0.1:0",
            **variables,
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if hasattr(self, "process"):
            self.kill()
        self.wipe_disk()

    def start(self, output: IO[bytes] | None = None) -> None:
        with self._log.open("ab") as log:
            self.log, self.started = Log(self._log), time.monotonic()
            self._starts, self._companions = Log(self._log), []
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdin=subprocess.DEVNULL, stdout=output or log, stderr=log
            )
        self._stack.processes.append(self.process)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(60)
        except subprocess.TimeoutExpired:
            raise self.failure("the program did not stop within 60 s") from None

    def wipe_disk(self) -> None:
        shutil.rmtree(self._disk, ignore_errors=True)

    def failure(self, what: str) -> Failure:
        return Failure(f"{what}; its log ends with:\n{self._log.read_text(errors='replace')[-1_500:]}")

    def has_ended(self) -> bool:
        """It leaves the process unreaped, so its CPU time can still be read."""
        return os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def must_be_alive(self) -> None:
        if self.process.poll() is not None:
            raise self.failure(f"the program ended by itself, with status {self.process.returncode}")

    def _pids(self) -> list[int]:
        """The program, and its companion once that has started."""
        if COMPANION_COMMAND in self._environment:
            lines = "\n".join(self._starts.new_lines())
            self._companions += map(int, re.findall(r"the companion has started\W+pid\W+(\d+)", lines))
            if not all(Path(f"/proc/{pid}").exists() for pid in self._companions):
                raise self.failure("the companion has ended, so its CPU time is not known")
        return [self.process.pid, *self._companions]

    def cpu(self) -> float:
        return sum(map(cpu_seconds, self._pids()))

    def peak_mebibytes(self) -> float:
        """The sum of the most that each process had resident; once one has ended, as of the call before."""
        found = [Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2] for pid in self._pids()]
        if all(found):
            self._peak = sum(int(each.split()[0]) for each in found) / 1024
        return self._peak
