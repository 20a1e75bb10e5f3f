"""What the main workloads leave out. Each shape runs at two sizes, beside a base case."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from . import records, rest
from .cases import Case, run_cases
from .session import Session
from .workloads import Workload

USUAL = 2_000_000
KEYS = 10_000


@dataclass(frozen=True)
class Shape:
    base: str | None
    spec: str
    feed: tuple[str, ...]
    # The larger input, and how many times the smaller one it is.
    count: int = USUAL
    step: int = 4
    keys: int = KEYS
    partitions: int = 4
    variables: dict[str, str] = field(default_factory=dict)
    changes: int = 0


def _counting(base: str, function: str, keys: int = KEYS, count: int = USUAL) -> Shape:
    return Shape(base, "count", ("count",), count, keys=keys, variables={"FUNCTION": function})


def _typed(base: str | None, spec: str, record: str, count: int) -> Shape:
    return Shape(base, spec, ("echo",), count, variables={"RECORD": record})


NEW_KEYS = ("count", "--distinct")
NO_TELEMETRY = {"OTEL_SDK_DISABLED": "true"}
SHAPES = {
    "100b": Shape(None, "bytes", ("echo",)),
    "1kib": Shape("100b", "bytes", ("echo", "--size=1024"), 400_000),
    "100kib": Shape("100b", "bytes", ("echo", "--size=102400"), 4_000, keys=64),
    "graph": Shape("100b", "graph", ("echo",)),
    "graph-no-telemetry": Shape("graph", "graph", ("echo",), variables=NO_TELEMETRY),
    "avro": _typed(None, "avro", "narrow", USUAL),
    "avro-wide": _typed("avro", "avro", "wide", 400_000),
    "avro-nested": _typed("avro", "avro", "nested", 400_000),
    "json": _typed(None, "json", "narrow", USUAL),
    "json-wide": _typed("json", "json", "wide", 200_000),
    "json-nested": _typed("json", "json", "nested", 200_000),
    "count": Shape(None, "count", ("count",)),
    "no-telemetry": Shape("count", "count", ("count",), variables=NO_TELEMETRY),
    "per-key": _counting("count", "count_by_key"),
    "per-batch": _counting("count", "count_by_batch"),
    "chain": Shape("count", "chain", ("count",)),
    "hot-key": Shape("count", "count", ("count",), keys=1),
    "1-partition": Shape("count", "count", ("count",), partitions=1),
    "128-partitions": Shape("count", "count", ("count",), partitions=128),
    "ten-times": Shape("count", "count", ("count",), 10 * USUAL, step=10),
    "short-maps": _counting("count", "fill_map", 80_000, 800_000),
    "short-lists": _counting("count", "fill_list", 80_000, 800_000),
    "map": _counting("short-maps", "fill_map", 8, 800_000),
    "list": _counting("short-lists", "fill_list", 8, 800_000),
    "new-keys": Shape(None, "count", NEW_KEYS),
    # Each key is written and then deleted.
    "ttl": Shape("new-keys", "ttl", NEW_KEYS, changes=2),
    "visitor": Shape("new-keys", "visitor", NEW_KEYS),
}
OTHERS: dict[str, Callable[[Session], None]] = {"file": rest.local_file, "idle": rest.idle, "start": rest.start}
NAMES = [*SHAPES, *OTHERS]


def _cases(session: Session, name: str) -> Iterator[Case]:
    shape = SHAPES[name]
    workload = Workload(shape.spec, ("in",), "out", shape.feed, shape.keys, shape.count, shape.partitions)
    if record := shape.variables.get("RECORD"):
        pool, schema = session.stack.folder / name, records.schema(record) if shape.spec == "avro" else None
        records.write_pool(pool, record, schema is not None, session.seed)
        workload = replace(workload, feed=(*shape.feed, f"--pool={pool}"), written_as=schema, output_as=schema)
        if schema:
            workload = replace(workload, inputs=(f"in-{record}",), output=f"out-{record}")
    variables = shape.variables | {"PARTITIONS": str(shape.partitions)}
    for size, count in {"small": shape.count // shape.step, "large": shape.count}.items():
        against = {"base": f"{shape.base}, {size}"} if shape.base else {}
        against |= {"smaller": f"{name}, small"} if size == "large" else {}
        yield Case(f"{name}, {size}", replace(workload, count=count), "potok-shapes", variables, against, shape.changes)


def shapes(session: Session, names: list[str]) -> None:
    wanted = {*(names or NAMES), *(SHAPES[name].base for name in names if name in SHAPES)}
    run_cases(session, "shapes", (case for name in SHAPES if name in wanted for case in _cases(session, name)))
    for name, benchmark in OTHERS.items():
        if name in wanted:
            benchmark(session)
