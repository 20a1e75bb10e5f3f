"""Each alert fires in Prometheus's own rule tester on its trouble, and on nothing else."""

import json
import re
import tempfile
import unittest
from pathlib import Path

from rendering import CHART, ROOT, call, parsed

RULES = CHART / "files/alerts.yaml"
PROMTOOL = (ROOT / "integration-tests/prometheus", "--tool")
INPUT = ',computation="book",topic="payments"'
PARTITION = INPUT + ',partition="0"'

# Each series has a value for each of 70 minutes: `START+STEP`.
HEALTHY = {
    ("potok_ready", ""): "1+0",
    ("potok_kafka_up", ""): "1+0",
    ("potok_start_time_seconds", ""): "5+0",
    ("potok_lifecycle", ',state="running"'): "1+0",
    ("potok_pipeline_tasks", ""): "4+0",
    ("potok_tasks", ',phase="running"'): "4+0",
    ("potok_tasks", ',phase="standby"'): "2+0",
    ("potok_task_phase", ',task="0",phase="running"'): "1+0",
    ("potok_input_lag", PARTITION): "2000+0",
    ("potok_input_messages_total", INPUT): "0+6000",
    ("potok_input_idle", PARTITION): "0+0",
    ("potok_input_holds_time_back", PARTITION): "1+0",
    ("potok_watermark_delay_seconds", PARTITION): "6+0",
    ("potok_dead_letters_total", ',computation="book"'): "7+0",
    ("potok_aborts_total", ',cause="commit_failed"'): "3+0",
    ("potok_rebalances_total", ',cause="copy_joined"'): "0+1",
    ("potok_commit_duration_seconds_sum", ""): "0+6",
    ("potok_commit_duration_seconds_count", ""): "0+600",
    ("potok_restore_remaining", ',task="0"'): "0+0",
    ("potok_restore_remaining", ',task="1"'): "9000-100",
    ("potok_standby_age_seconds", ',task="2"'): "3+0",
    ("potok_memory_resident_bytes", ""): "100+0",
    ("potok_memory_budget_bytes", ""): "100+0",
}
LATE = {("potok_watermark_delay_seconds", PARTITION): "900+60"}
BACKLOG = {("potok_input_lag", PARTITION): "40000+100"}
NO_TASKS = {("potok_tasks", ',phase="running"'): "2+0"}
STOPPED = {("potok_lifecycle", ',state="running"'): "0+0", ("potok_lifecycle", ',state="stopped"'): "1+0"}

# The one alert that fires, if any, and the series that differ.
CASES = [
    ("", {}),
    ("", LATE | {("potok_input_idle", PARTITION): "1+0"}),
    ("PotokDown", dict.fromkeys(HEALTHY, "_")),
    ("PotokKafkaUnreachable", {("potok_kafka_up", ""): "0+0"}),
    ("PotokTasksUnowned", NO_TASKS),
    ("PotokTaskBlocked", {("potok_task_phase", ',task="1",phase="blocked"'): "1+0"}),
    ("PotokTaskStalled", {("potok_task_phase", ',task="1",phase="stalled"'): "1+0"}),
    ("PotokTaskRetrying", {("potok_task_phase", ',task="1",phase="retrying"'): "1+0"}),
    ("PotokFallingBehind", BACKLOG),
    ("PotokFallingBehind", {("potok_input_messages_total", INPUT): "9+0"}),
    ("PotokTimeHeldBack", LATE),
    ("PotokDeadLetters", {("potok_dead_letters_total", ',computation="book"'): "0+1"}),
    ("PotokCommitsFailing", {("potok_aborts_total", ',cause="commit_failed"'): "0+1"}),
    ("PotokCommitsSlow", {("potok_commit_duration_seconds_count", ""): "0+1"}),
    ("PotokRestarting", {("potok_start_time_seconds", ""): "0+60"}),
    ("PotokSessionsLost", {("potok_rebalances_total", ',cause="session_lost"'): "0+1"}),
    ("PotokRestoreStuck", {("potok_restore_remaining", ',task="1"'): "9000+0"}),
    ("PotokStandbyBehind", {("potok_standby_age_seconds", ',task="2"'): "0+60"}),
    ("PotokMemoryOverBudget", {("potok_memory_resident_bytes", ""): "120+0"}),
    ("PotokNotRunning", STOPPED | NO_TASKS | BACKLOG | LATE),
]


def case(alert: str, series: dict[tuple[str, str], str]) -> object:
    inputs = [
        {"series": f'{name}{{pipeline="ledger",instance="a"{labels}}}', "values": f"{values}x70"}
        for (name, labels), values in (HEALTHY | series).items()
    ]
    expected = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
    query = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "65m", "exp_samples": expected}
    return {"name": alert, "interval": "1m", "input_series": inputs, "promql_expr_test": [query]}


class Alerts(unittest.TestCase):
    def test_each_fires_alone(self) -> None:
        call(*PROMTOOL, "check", "rules", RULES)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "cases.yaml")
            path.write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case(*each) for each in CASES]}))
            call(*PROMTOOL, "test", "rules", path)

    def test_each_has_a_case_and_a_section_in_the_guide(self) -> None:
        alerts = [rule["alert"] for rule in parsed(RULES.read_text())["groups"][0]["rules"]]
        self.assertEqual(set(alerts), {alert for alert, _ in CASES if alert})
        self.assertEqual(alerts, re.findall(r"^### (Potok\w+)$", (ROOT / "docs/operations.md").read_text(), re.M))
