"""What bad records and other writers' schemas cost the ledger."""

from collections.abc import Iterator

from .cases import Case, run_cases
from .session import Session
from .workloads import PAYMENT, ledger

ACCOUNTS, PAYMENTS = 10_000, 4_000_000
HALF_BAD = {"small": 250_000, "large": 1_000_000}


def _bad_records() -> Iterator[Case]:
    kinds = {
        "undecodable": ("--undecodable", "ledger", "potok-examples", "0%"),
        "failing": ("--overflowing", "ledger", "potok-examples", "0%"),
        "panicking": ("--overflowing", "panicking-ledger", "potok-shapes", "0% panicking"),
    }
    for example, program, base in dict.fromkeys(kind[1:] for kind in kinds.values()):
        yield Case(base, ledger(ACCOUNTS, PAYMENTS).for_example(example), program)
    for kind, (option, example, program, base) in kinds.items():
        workload = ledger(ACCOUNTS, PAYMENTS, f"{option}=0.01").for_example(example)
        yield Case(f"1% {kind}", workload, program, against={"base": base})
        for size, payments in HALF_BAD.items():
            # Few accounts, since a balance of zero cannot overflow.
            workload = ledger(ACCOUNTS // 10, payments, f"{option}=0.5").for_example(example)
            against = {"base": base} | ({"smaller": f"50% {kind}, small"} if size == "large" else {})
            yield Case(f"50% {kind}, {size}", workload, program, against=against)


def bad_records(session: Session) -> None:
    run_cases(session, "bad-records", _bad_records())


def older_schema(session: Session) -> None:
    fields, same = PAYMENT["fields"], "same schema"
    writers = {
        same: fields,
        "without memo": fields[:-1],
        "extra field": [*fields, {"name": "currency", "type": "string", "default": ""}],
    }
    cases = []
    for name, written in writers.items():
        texts = f"--texts={len(written) - len(fields) + 1}"
        workload = ledger(ACCOUNTS, PAYMENTS, texts, schema=PAYMENT | {"fields": written})
        cases.append(Case(name, workload, against={} if name == same else {"base": same}))
    run_cases(session, "older-schema", cases)
