"""The inputs that `potok-feed` can write, and the examples that read them."""

import json
from dataclasses import dataclass, replace

from .programs import ROOT
from .stack import PARTITIONS, Json

PAYMENT = json.loads((ROOT / "schemas/examples/payment.avsc").read_text())
BALANCE = json.loads((ROOT / "schemas/examples/balance.avsc").read_text())
DEAD_LETTERS = "ledger-dead-letters"


@dataclass(frozen=True)
class Workload:
    example: str
    inputs: tuple[str, ...]
    output: str
    # The subcommand of `potok-feed load`, with its options.
    feed: tuple[str, ...]
    keys: int
    count: int
    partitions: int = PARTITIONS
    # The Avro schemas of the input and of the output, if they have any.
    written_as: Json | None = None
    output_as: Json | None = None
    # How many partitions have keys whose outputs are checked.
    watched: int = 1

    def for_example(self, example: str) -> "Workload":
        return replace(self, example=example)


def ledger(accounts: int, payments: int, *options: str, schema: Json = PAYMENT, watched: int = 1) -> Workload:
    feed = ("ledger", *options)
    return Workload("ledger", ("payments",), "balances", feed, accounts, payments, PARTITIONS, schema, BALANCE, watched)


def many_accounts(scale: float) -> Workload:
    """It leaves 2.2 million accounts."""
    return ledger(max(int(3_000_000 * scale), 1_000), 4_000_000, watched=PARTITIONS)


WORKLOADS = {
    "copy": Workload("copy", ("originals",), "copies", ("echo",), 100_000, 12_000_000),
    "word-count": Workload("word-count", ("lines",), "word-counts", ("word-count",), 50_000, 1_500_000),
    "ledger": ledger(10_000, 12_000_000),
    "ledger-wide": ledger(1_000_000, 12_000_000),
    "ledger-huge": ledger(20_000_000, 16_000_000),
    "click-join": Workload("click-join", ("shows", "clicks"), "attributions", ("click-join",), 300_000, 6_000_000),
    "windowed-sum": Workload("windowed-sum", ("sales",), "sums", ("windowed-sum",), 10_000, 12_000_000),
}
