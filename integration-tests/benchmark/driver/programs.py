"""Builds the programs that a benchmark needs, unless a variable names them."""

import os
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
RELEASE = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
SHAPES = ROOT / "integration-tests/benchmark/shapes/specs"

VARIABLES = {
    "potok-examples": "POTOK_BINARY",
    "potok": "POTOK_PLAIN_BINARY",
    "potok-shapes": "POTOK_SHAPES_BINARY",
    "potok-floor": "POTOK_FLOOR_BINARY",
    "potok-feed": "POTOK_FEED_BINARY",
}
# Always the same packages, so that cargo picks the same features and compiles nothing twice.
PACKAGES = ["-p", "potok", "-p", "potok-examples", "-p", "potok-shapes", "-p", "potok-floor"]


class Failure(Exception):
    """The run did not show what it had to."""


def _run(*command: str | Path, capture: bool = False) -> str:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE if capture else None, text=True, check=False)
    if done.returncode != 0:
        raise Failure(f"`{' '.join(map(str, command))}` ended with status {done.returncode}")
    return (done.stdout or "").strip()


def cargo(*arguments: str) -> None:
    _run(ROOT / "scripts/setup", "cargo", *arguments)


def paths_in(variable: str) -> list[Path]:
    """The paths in a variable, separated by colons."""
    paths = [Path(path).resolve() for path in os.environ.get(variable, "").split(":") if path]
    for path in paths:
        if not path.exists():
            raise Failure(f"{variable} names {path}, which does not exist")
    return paths


@cache
def binaries(program: str) -> list[Path]:
    """One build of a Rust program, or several that are to be compared."""
    if named := paths_in(VARIABLES[program]):
        return named
    cargo("build", "--release", "--locked", *PACKAGES, "--bin", program)
    return [RELEASE / program]


@cache
def class_path(profile: str, *sources: str) -> str:
    return _run(ROOT / "integration-tests/java/class-path", profile, *sources, capture=True)


def peer(main_class: str) -> str:
    """The class path of `Streams` or `Flink`."""
    return class_path(main_class.lower(), f"{main_class}.java", "Records.java")


@cache
def spring_jar() -> str:
    """The Spring Boot examples."""
    return _run(ROOT / "connectors/java/build", capture=True)


def micro(filters: list[str], scale: float) -> None:
    """Runs the micro-benchmarks of the engine, the store and the codecs."""
    os.environ["POTOK_BENCH_SCALE"] = str(scale)
    packages = ["--locked", "-p", "potok-shapes", "-p", "potok-schemas"]
    cargo("bench", *packages, "--bench", "micro", "--", *filters)
    if not filters or "codecs" in filters:
        cargo("build", "--release", *packages, "--example", "codec_speed")
        _run(RELEASE / "examples/codec_speed")


def prepare() -> None:
    for program in VARIABLES:
        binaries(program)
    for main_class in ("Streams", "Flink"):
        peer(main_class)
    for server in ("kafka", "registry"):
        class_path(server)
    spring_jar()
