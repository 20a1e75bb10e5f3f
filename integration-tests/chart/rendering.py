"""Runs Helm on the chart, and reads what it makes."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
CHART = ROOT / "helm"
SPEC = {
    "streams": {"originals": {"topic": "a", "format": "text"}, "copies": {"topic": "b", "format": "text"}},
    "computations": {"copy": {"function": "copy", "input": "originals"}},
}
Object = dict[str, Any]


class RefusedError(Exception):
    """A program has failed, with this message."""


def call(*command: str | Path, given: str = "", **variables: str) -> str:
    """A program's output. It sees no variables but these, and no cluster."""
    environment = {"PATH": os.environ["PATH"], "KUBECONFIG": os.devnull} | variables
    done = subprocess.run(command, input=given, capture_output=True, text=True, env=environment, check=False)
    if done.returncode:
        raise RefusedError(done.stdout + done.stderr)
    return done.stdout


def documents(text: str) -> list[Object]:
    """The mappings in a stream of YAML."""
    lines = call("yq", "--output-format=json", "--indent=0", given=text).splitlines()
    return [found for found in map(json.loads, lines) if found]


def parsed(text: str) -> Object:
    [only] = documents(text)
    return only


class Release:
    """What the chart makes of a small pipeline, with more flags for Helm and more values."""

    def __init__(
        self, *flags: str | Path, release: str = "ledger", texts: Mapping[str, bytes] = {}, **values: object
    ) -> None:
        """`texts` are given by `--set-file`."""
        least = {"kafka": {"bootstrap": "kafka:9092"}} | ({} if "pipeline" in texts else {"pipeline": SPEC})
        with tempfile.TemporaryDirectory() as folder:
            for flag, contents in [
                ("--values=", json.dumps(least | values).encode()),
                *((f"--set-file={field}=", text) for field, text in texts.items()),
            ]:
                path = Path(folder, str(len(flags)))
                path.write_bytes(contents)
                flags = (f"{flag}{path}", *flags)
            text = call("helm", "template", release, CHART, "--namespace=shop", "--kube-version=1.34.0", *flags)
        self.objects: list[Object] = documents(text)

    def all(self, kind: str) -> list[Object]:
        return [found for found in self.objects if found["kind"] == kind]

    def one(self, kind: str) -> Object:
        [found] = self.all(kind)
        return found

    def pod(self, kind: str = "StatefulSet") -> Object:
        template: Object = self.one(kind)["spec"]["template"]
        return template

    def variables(self, kind: str = "StatefulSet") -> Object:
        variables = self.pod(kind)["spec"]["containers"][0]["env"]
        return {variable["name"]: variable.get("value", variable.get("valueFrom")) for variable in variables}

    def files(self, kind: str = "StatefulSet") -> dict[str, str]:
        """What a pod has beside its spec, by path."""
        source = self.pod(kind)["spec"]["volumes"][0]["projected"]["sources"][0]["configMap"]
        [data] = [found["data"] for found in self.all("ConfigMap") if found["metadata"]["name"] == source["name"]]
        return {item["path"]: data[item["key"]] for item in source["items"]}

    def validate(self, program: str = "potok-examples", secrets: Mapping[str, str] = {}) -> str:
        """Has Potok check the spec as the hook would see it. `secrets` has the value of each Secret's key."""
        with tempfile.TemporaryDirectory() as folder:
            files = {
                f"spec/{path}": text.replace("/etc/potok-secrets", folder) for path, text in self.files("Job").items()
            }
            for volume in self.pod("Job")["spec"]["volumes"]:
                for source in volume["projected"]["sources"] if volume["name"] == "secrets" else []:
                    files |= {item["path"]: secrets[item["key"]] for item in source["secret"]["items"]}
            for path, text in files.items():
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(text.encode())
            variables = {
                name: value if isinstance(value, str) else secrets[value["secretKeyRef"]["key"]]
                for name, value in self.variables("Job").items()
            }
            return call(ROOT / "target/debug" / program, "validate", f"{folder}/spec/pipeline.yaml", **variables)
