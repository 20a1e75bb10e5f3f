"""The shapes that are no backlog on Kafka: a run on a file, an idle pipeline, and a start."""

import subprocess
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import records
from .backlog import drain
from .cases import per_input
from .feed import Feed
from .instance import Instance
from .results import Figures
from .session import Session
from .subjects import Subject
from .workloads import WORKLOADS

FILE_BYTES = {"small": 250_000_000, "large": 1_000_000_000}


def _run_on_file(session: Session, path: Path, lines: int, subject: Subject) -> Figures:
    command = [*subject.command("json", "local", "a"), "--input", f"in={path}"]
    with (
        subprocess.Popen(["wc", "-l"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as counter,
        Instance(session.stack, command, "local", "a", {}) as instance,
    ):
        instance.start(output=counter.stdin)
        while not instance.has_ended():
            instance.peak_mebibytes()
            time.sleep(0.02)
        figures = per_input(time.monotonic() - instance.started, instance.cpu(), lines, instance.peak_mebibytes())
        printed = int(counter.communicate()[0])
        if instance.process.wait() != 0 or printed != lines:
            raise instance.failure(f"it printed {printed} lines of {lines}")
        return figures


def local_file(session: Session) -> None:
    block = b"".join(records.as_json(value) + b"\n" for value in records.values("narrow", session.seed))
    path = session.stack.folder / "input.jsonl"
    for size, length in FILE_BYTES.items():
        blocks = max(1, round(length * session.scale / len(block)))
        with path.open("wb") as file:
            file.writelines([block] * blocks)
        turn = partial(_run_on_file, session, path, blocks * records.POOL)
        against = {"smaller": "file, small"} if size == "large" else {}
        session.measure(("shapes", f"file, {size}"), session.potoks("potok-shapes"), turn, **against)
    path.unlink()


def _small_input(session: Session, name: str) -> Feed:
    feed = Feed(session.stack, replace(WORKLOADS[name], keys=3_000), session.seed)
    feed.add(10_000)
    return feed


def _idle(session: Session, feed: Feed, subject: Subject) -> Figures:
    with session.fresh(feed, subject) as instance:
        drain(feed, instance)
        feed.check_all(instance)
        time.sleep(1)
        changelog, seconds = f"{instance.pipeline}.changelog", 5
        cpu, end = instance.cpu(), session.stack.committed_end(changelog)
        time.sleep(seconds)
        instance.must_be_alive()
        return {
            "CPU %": (instance.cpu() - cpu) / seconds * 100,
            # A task's commit adds its progress and a marker.
            "changelog offsets/s": (session.stack.committed_end(changelog) - end) / seconds,
            "peak MiB": instance.peak_mebibytes(),
        }


def idle(session: Session) -> None:
    for name in ("ledger", "word-count", "click-join"):
        session.measure(("idle", name), session.potoks(), partial(_idle, session, _small_input(session, name)))


def _start(session: Session, subject: Subject) -> Figures:
    """From the launch to the last output of a small backlog: with no topics of its own yet, and after a clean stop."""
    feed = _small_input(session, "ledger")
    with session.fresh(feed, subject) as instance:
        first = drain(feed, instance, poll=0.01).samples[-1].at
        feed.check_all(instance)
        instance.stop()
        feed.add(10_000)
        again = drain(feed, instance, poll=0.01).samples[-1].at
        feed.check_all(instance)
    return {"s, first start": first, "s, restart": again}


def start(session: Session) -> None:
    potoks = session.potoks()
    session.warm_up(_small_input(session, "ledger"), potoks[0], {})
    session.measure(("start", "ledger"), potoks, partial(_start, session))
