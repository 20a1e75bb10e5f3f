"""Seeded values of the shapes' narrow, wide and nested records."""

import io
import json
import random
from pathlib import Path

import fastavro

from .programs import SHAPES
from .stack import Json

POOL = 2_000
# A nested record is a spine of this depth, with a leaf beside each joint.
DEPTH = 12


def schema(record: str) -> Json:
    return dict(json.loads((SHAPES / f"{record}.avsc").read_text()))


def _text(draw: random.Random) -> str:
    return "".join(draw.choices("etaoin shrdlu", k=draw.randint(4, 24)))


def _nested(draw: random.Random, depth: int) -> Json:
    children = [_nested(draw, 1), _nested(draw, depth - 1)] if depth > 1 else []
    return {"id": draw.randrange(10**6), "name": draw.choice([None, _text(draw)]), "children": children}


def values(record: str, seed: int) -> list[Json]:
    draw, fields = random.Random(seed), schema(record)["fields"]
    if record == "nested":
        return [_nested(draw, DEPTH) for _ in range(POOL)]
    return [
        {field["name"]: draw.randrange(10**6) if field["type"] == "long" else _text(draw) for field in fields}
        for _ in range(POOL)
    ]


def as_json(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _as_avro(value: Json | bytes, parsed: fastavro.types.Schema) -> bytes:
    out = io.BytesIO()
    fastavro.schemaless_writer(out, parsed, value)
    return out.getvalue()


def write_pool(path: Path, record: str, is_avro: bool, seed: int) -> None:
    """Writes a file for `potok-feed load echo --pool`."""
    parsed = fastavro.parse_schema(schema(record))
    encoded = (_as_avro(value, parsed) if is_avro else as_json(value) for value in values(record, seed))
    path.write_bytes(b"".join(_as_avro(value, "bytes") for value in encoded))
