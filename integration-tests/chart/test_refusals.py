"""Wrong values fail in Helm, which names the field."""

import unittest
from typing import Any

from rendering import SPEC, RefusedError, Release

BOOTSTRAP = {"bootstrap": "kafka:9092"}

# Each has a pattern for the message, and the values. Helm 3 writes a field as a.b, and Helm 4 as /a/b.
CASES: list[tuple[str, dict[str, Any]]] = [
    ("replica", {"replica": 2}),
    ("replicas", {"replicas": "two"}),
    ("replicas", {"replicas": -1}),
    ("standby", {"standby": 1}),
    ("name", {"name": "a.b"}),
    ("image.repository", {"image": {"repository": "potok:1"}}),
    ("image.tag", {"image": {"tag": 1.1}}),
    ("resources.limits.memory", {"resources": {"limits": {"memory": "512m"}}}),
    ("resources.limits.*memory", {"resources": {"limits": {"memory": None}}}),
    ("resources.limits.memory: 64Mi.*under 64MiB", {"resources": {"limits": {"memory": "64Mi"}}}),
    ("resources.limits.memory.*companion.memory", {"companion": {"memory": "1Gi"}}),
    ("companion.memory", {"companion": {"memory": "64Mi"}}),
    ("companion.memory", {"pipeline": SPEC | {"companion": {"command": ["java"]}}}),
    ("persistence.size", {"persistence": {"size": "10GB"}}),
    ("terminationGracePeriodSeconds", {"terminationGracePeriodSeconds": 1}),
    ("disruptionBudget.maxUnavailable", {"disruptionBudget": {"maxUnavailable": 0}}),
    ("kafka.bootstrap", {"kafka": {}}),
    ("sasl.password", {"kafka": BOOTSTRAP | {"properties": {"sasl.password": "hunter2"}}}),
    ("sasl.password.*key", {"kafka": BOOTSTRAP | {"properties": {"sasl.password": {"secret": "a"}}}}),
    ("registry.password", {"registry": {"password": "hunter2"}}),
    ("registry.url", {"registry": {"url": "registry:8081"}}),
    ("registry.url.*password", {"registry": {"url": "https://ann:hunter2@registry"}}),
    ("apply.before", {"apply": {"before": ["state drop a"]}}),
    ("api.token", {"api": {"token": "hunter2"}}),
    (r"env\[0\].*POTOK_MEMORY", {"env": [{"name": "POTOK_MEMORY", "value": "1GiB"}]}),
    ("environment.*prod", {"environment": "prod"}),
    ("alerts.without.*PotokDown", {"alerts": {"enabled": True, "without": ["Down"]}}),
    (r"\.\./a.avsc", {"files": {"../a.avsc": "{}"}}),
    ("pipeline.yaml", {"files": {"pipeline.yaml": "{}"}}),
    ("files.*1 MB", {"files": {"a.avsc": "x" * 1_000_000}}),
    ("files.a.*UTF-8", {"texts": {"files.a": "é".encode("latin-1")}}),
    ("pipeline.*computations", {"pipeline": None}),
    ("pipeline.*--set-file", {"pipeline": "ledger.yaml"}),
    ("pipeline.*line 2", {"texts": {"pipeline": b"a: 1\nb: c: d\n"}}),
    ("pipeline.*UTF-8", {"texts": {"pipeline": "name: a".encode("utf-16")}}),
    ("pipeline.name", {"pipeline": SPEC | {"name": "${NAME}"}}),
    ("fullnameOverride", {"release": "1.0"}),
]


class Refusals(unittest.TestCase):
    def test_each_names_its_field_and_no_password(self) -> None:
        for pattern, values in CASES:
            with self.subTest(pattern):
                with self.assertRaisesRegex(RefusedError, pattern) as refusal:
                    Release(**values)
                self.assertNotIn("hunter2", str(refusal.exception))
