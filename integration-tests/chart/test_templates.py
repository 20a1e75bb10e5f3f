"""What the chart makes of right values."""

import json
import re
import unittest

from rendering import CHART, ROOT, SPEC, Object, Release, call, parsed

EXAMPLES = CHART / "examples"
COPY = (ROOT / "config/examples/copy.yaml").read_text()
LOGIN = {"bootstrap": "a:1", "properties": {"sasl.password": {"secret": "login", "key": "password"}}}
PASSWORD = {"sasl.password": {"file": "/etc/potok-secrets/kafka/sasl.password"}}
SCHEMAS = [rf"--set-file=files.{name}\.avsc={ROOT}/schemas/examples/{name}.avsc" for name in ["payment", "balance"]]


def selects(selector: Object, template: Object) -> bool:
    return bool(selector.items() <= template["metadata"]["labels"].items())


class Specs(unittest.TestCase):
    def test_lint_passes_with_every_part_turned_on(self) -> None:
        values = [f"--values={EXAMPLES / name}.yaml" for name in ["totals", "secured", "monitored"]]
        call("helm", "lint", "--strict", "--kube-version=1.34.0", CHART, *values)

    def test_a_pipeline_of_standard_functions_needs_only_values(self) -> None:
        release = Release(f"--values={EXAMPLES}/totals.yaml", pipeline=None)
        self.assertEqual(release.pod()["spec"]["containers"][0]["image"], f"potok:{version()}")
        self.assertIn("shop_ledger is valid", release.validate("potok"))

    def test_the_spring_example_finds_its_schemas_and_divides_its_memory(self) -> None:
        release = Release(f"--values={EXAMPLES}/spring-ledger.yaml", *SCHEMAS, pipeline=None)
        release.validate()
        self.assertEqual(release.variables()["POTOK_MEMORY"], "819MiB")
        self.assertRegex(release.variables()["JAVA_TOOL_OPTIONS"], "^-Xmx307m .* -XX:.UseSerialGC$")

    def test_credentials_come_from_secrets(self) -> None:
        release = Release(f"--values={EXAMPLES}/secured.yaml")
        self.assertEqual(release.files(), release.files("Job"))
        self.assertLessEqual(PASSWORD.items(), parsed(release.files()["pipeline.yaml"])["kafka"]["properties"].items())
        release.validate(secrets={"username": "ann", "password": "x", "ca.crt": "x", "url": "https://registry"})

    def test_a_file_keeps_its_text_however_it_was_saved(self) -> None:
        for text in [
            COPY,
            COPY.replace("\n", "\r\n"),
            "\ufeff" + COPY,
            COPY.rstrip(),
            f"---\n{COPY}\n\n# {{{{ é }}}}\t \n",
        ]:
            with self.subTest(text):
                release = Release(texts={"pipeline": text.encode()}, kafka=LOGIN)
                self.assertTrue(release.files()["pipeline.yaml"].startswith(text.lstrip("\ufeff")))
                self.assertEqual(parsed(release.files()["pipeline.yaml"])["kafka"], {"properties": PASSWORD})
                release.validate(secrets={"password": "x"})

    def test_a_file_that_nothing_can_be_appended_to_is_merged(self) -> None:
        own = {"properties": {"sasl.password": "old"}, "producer": {"batch.size": 1000000}}
        for text in [json.dumps(SPEC), f"{COPY}...\n", COPY + f"kafka: {json.dumps(own)}"]:
            with self.subTest(text):
                spec = Release(texts={"pipeline": text.encode()}, kafka=LOGIN).files()["pipeline.yaml"]
                given = parsed(text)
                self.assertEqual(parsed(spec), given | {"kafka": given.get("kafka", {}) | {"properties": PASSWORD}})

    def test_values_keep_their_nulls_numbers_and_variables(self) -> None:
        spec = {"computations": {"a": {"outputs": {"b": None}, "params": {"c": 10_000_000, "d": "${D}", "e": "007"}}}}
        self.assertEqual(parsed(Release(pipeline=spec).files()["pipeline.yaml"]), spec)

    def test_files_keep_their_paths(self) -> None:
        files = Release(files={"a/b.avsc": "one", "b/b.avsc": "two\r\n", "c.avsc": {"type": "long"}}).files()
        self.assertEqual([files["a/b.avsc"], files["b/b.avsc"]], ["one", "two\r\n"])
        self.assertEqual(json.loads(files["c.avsc"]), {"type": "long"})

    def test_only_what_pods_cannot_take_up_rolls_them(self) -> None:
        def pod(node: Object, limits: Object, *flags: str) -> Object:
            return Release(*flags, pipeline={"computations": {"a": {"limits": limits, "nodes": {"b": node}}}}).pod()

        first = pod({}, {})
        self.assertEqual(pod({"dynamic": {"c": 1}}, {"rate": 5}), first)
        self.assertNotEqual(pod({"params": {"dynamic": 1}}, {}), first)
        self.assertNotEqual(pod({}, {}, "--set=files.a=b"), first)
        steps = [{"computations": {"a": {"steps": ["b", {"c": 1, "dynamic": {"d": d}}]}}} for d in [1, 2]]
        self.assertEqual(Release(pipeline=steps[0]).pod(), Release(pipeline=steps[1]).pod())
        no_hook = "--set=apply.enabled=false"
        self.assertNotEqual(pod({}, {"rate": 5}, no_hook), pod({}, {}, no_hook))

    def test_the_name_is_the_charts_the_specs_or_the_releases(self) -> None:
        named = SPEC | {"name": "own", "environments": {"prod": {"name": "live"}}}
        for name, release in [
            ("shop_ledger", Release()),
            ("own", Release(pipeline=named)),
            ("live", Release(pipeline=named, environment="prod")),
            ("other", Release(pipeline=named, name="other")),
        ]:
            self.assertEqual([release.variables(kind)["POTOK_NAME"] for kind in ["StatefulSet", "Job"]], [name] * 2)
        long = [Release(f"--namespace={'n' * 63}", release=release) for release in ["a", "b"]]
        self.assertEqual(len({release.validate() for release in long}), 2)


class Pods(unittest.TestCase):
    def test_the_memory_budget_follows_the_limit(self) -> None:
        for limit, budget in [("1Gi", "819MiB"), ("1.5Gi", "1228MiB"), ("500M", "380MiB"), ("2Ti", "1677721MiB")]:
            self.assertEqual(Release(resources={"limits": {"memory": limit}}).variables()["POTOK_MEMORY"], budget)

    def test_a_large_companion_fits_the_memory_of_the_hook(self) -> None:
        release = Release(resources={"limits": {"memory": "6Gi"}}, companion={"memory": "4Gi"})
        for kind, budget, heap in [("StatefulSet", "1638MiB", "-Xmx3584m"), ("Job", "409MiB", "-Xmx307m")]:
            variables = release.variables(kind)
            self.assertEqual([variables["POTOK_MEMORY"], variables["JAVA_TOOL_OPTIONS"].split()[0]], [budget, heap])

    def test_selectors_take_the_workers_alone(self) -> None:
        release = Release(networkPolicy={"enabled": True}, podLabels={"app.kubernetes.io/component": "mine"})
        policy = release.one("NetworkPolicy")["spec"]
        pods = [release.pod(), release.pod("Job"), *release.all("Pod")]
        for selector in [
            release.one("Service")["spec"]["selector"],
            release.one("StatefulSet")["spec"]["selector"]["matchLabels"],
            release.one("PodDisruptionBudget")["spec"]["selector"]["matchLabels"],
            policy["podSelector"]["matchLabels"],
        ]:
            self.assertEqual([selects(selector, pod) for pod in pods], [True, False, False, False])
        self.assertTrue(
            all(selects(policy["ingress"][0]["from"][0]["podSelector"]["matchLabels"], pod) for pod in pods)
        )

    def test_a_token_is_made_unless_one_is_given(self) -> None:
        self.assertNotEqual(Release().one("Secret")["data"], Release().one("Secret")["data"])
        release = Release(api={"token": {"secret": "mine", "key": "a"}})
        self.assertEqual(release.all("Secret"), [])
        self.assertEqual(release.variables()["POTOK_HTTP_TOKEN"], {"secretKeyRef": {"name": "mine", "key": "a"}})

    def test_commands_run_in_order_before_apply_and_not_at_a_rollback(self) -> None:
        jobs = Release(apply={"before": ["state drop SPEC a.SPEC  --yes", "reset SPEC"]}).all("Job")
        jobs.sort(key=lambda job: int(job["metadata"]["annotations"]["helm.sh/hook-weight"]))
        spec = "/etc/potok/pipeline.yaml"
        self.assertEqual(
            [job["spec"]["template"]["spec"]["containers"][0]["args"] for job in jobs],
            [["state", "drop", spec, "a.SPEC", "--yes"], ["reset", spec], ["apply", spec]],
        )
        events = [job["metadata"]["annotations"]["helm.sh/hook"] for job in jobs]
        self.assertEqual(["pre-rollback" in each for each in events], [False, False, True])

    def test_switches_reach_the_pods(self) -> None:
        release = Release(
            standby=False,
            api={"address": "::"},
            apply={"sameKeys": True},
            persistence={"enabled": False},
            podSecurityContext=dict.fromkeys(["runAsUser", "runAsGroup", "fsGroup"]),
            image={"tag": "1", "digest": "sha256:" + "0" * 64},
        )
        variables, pod = release.variables(), release.pod()["spec"]
        self.assertEqual([variables["POTOK_STANDBY"], variables["POTOK_HTTP"]], ["false", "[::]:9464"])
        self.assertIn("--same-keys", release.pod("Job")["spec"]["containers"][0]["args"])
        self.assertIn({"name": "state", "emptyDir": {}}, pod["volumes"])
        self.assertNotIn("volumeClaimTemplates", release.one("StatefulSet")["spec"])
        self.assertNotIn("runAsUser", pod["securityContext"])
        self.assertEqual(pod["containers"][0]["image"], "potok:1@sha256:" + "0" * 64)


class Monitoring(unittest.TestCase):
    def test_each_part_is_about_this_pipeline(self) -> None:
        release = Release(f"--values={EXAMPLES}/monitored.yaml", "--set=alerts.without={PotokNotRunning}")
        self.assertTrue(
            selects(release.one("ServiceMonitor")["spec"]["selector"]["matchLabels"], release.one("Service"))
        )
        rules = release.one("PrometheusRule")["spec"]["groups"][0]["rules"]
        self.assertNotIn("PotokNotRunning", [rule["alert"] for rule in rules])
        for rule in rules:
            self.assertNotRegex(rule["expr"], r'potok_\w+\b(?!\{pipeline="shop_ledger")')
            self.assertEqual(rule["labels"].keys(), {"severity", "namespace", "team"})
        [board] = [found for found in release.all("ConfigMap") if "grafana_dashboard" in found["metadata"]["labels"]]
        [dashboard] = map(json.loads, board["data"].values())
        self.assertEqual(dashboard["templating"]["list"][-1]["current"]["value"], "shop_ledger")


class Manual(unittest.TestCase):
    def test_the_readme_names_every_value(self) -> None:
        readme = (CHART / "README.md").read_text()
        for name in parsed((CHART / "values.yaml").read_text()):
            self.assertTrue(re.search(f"`{name}[`.]", readme), name)


def version() -> str:
    return call(ROOT / "target/debug/potok", "--version").split()[-1]
