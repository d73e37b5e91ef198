"""`threatres ui` in processes of its own, and the API that its pages use."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import yaml

from threatres.packaged import packaged

PATIENCE_SECONDS = 600
RUNS = """{ runsOrError { ... on Runs { results { runId jobName status tags { key value } } } } }"""
ASSET = """query ($path: [String!]!) { assetNodeOrError(assetKey: {path: $path}) { ... on AssetNode {
    partitionStats { numMaterialized numPartitions }
    assetMaterializations(limit: 1) { runId timestamp }
} } }"""
CHECK = """query ($path: [String!]!, $name: String!) {
    assetCheckExecutions(assetKey: {path: $path}, checkName: $name, limit: 1) {
        runId evaluation { success severity description }
} }"""
LOCATION = {"repositoryLocationName": "threatres.definitions", "repositoryName": "__repository__"}
LAUNCH = "mutation ($job: JobOrPipelineSelector!) { launchRun(executionParams: {selector: $job}) { __typename } }"
SENSOR = "query ($sensor: SensorSelector!) { sensorOrError(sensorSelector: $sensor) { ... on Sensor { id } } }"
STOP = "mutation ($id: String) { stopSensor(id: $id) { __typename } }"
START = "mutation ($sensor: SensorSelector!) { startSensor(sensorSelector: $sensor) { __typename } }"
TICKS = """{ repositoriesOrError { ... on RepositoryConnection { nodes { sensors {
    name sensorState { ticks(statuses: [FAILURE]) { error { message } } }
} } } } }"""


class Ui:
    def __init__(self, url, process, log):
        self._url, self._process, self.log = url, process, log

    def ask(self, query, **variables):
        body = {"query": query, "variables": variables}
        reply = httpx.post(f"{self._url}/graphql", json=body, timeout=PATIENCE_SECONDS).json()
        assert "errors" not in reply, reply
        (answer,) = reply["data"].values()
        return answer

    def wait_until(self, is_done):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with suppress(httpx.ConnectError):
                if is_done():
                    return
            assert self._process.poll() is None and time.monotonic() < deadline, self.log.read_text()[-3000:]
            time.sleep(1)

    def launch(self, job):
        assert self.ask(LAUNCH, job=LOCATION | {"jobName": job}) == {"__typename": "LaunchRunSuccess"}

    @contextmanager
    def pausing(self, name):
        sensor = LOCATION | {"sensorName": name}
        assert self.ask(STOP, **self.ask(SENSOR, sensor=sensor)) == {"__typename": "StopSensorMutationResult"}
        yield
        assert self.ask(START, sensor=sensor) == {"__typename": "Sensor"}

    def is_idle(self):
        return all(run["status"] in ("SUCCESS", "FAILURE") for run in self.runs())

    def runs(self):
        return self.ask(RUNS)["results"]

    def asset(self, name):
        return self.ask(ASSET, path=name.split("/"))

    def last_update(self, asset):
        """When it was last materialised, or 0."""
        return max((int(event["timestamp"]) for event in self.asset(asset)["assetMaterializations"]), default=0)

    def check(self, asset, name):
        """Its colour, its text, and the run that evaluated it."""
        (execution,) = self.ask(CHECK, path=asset.split("/"), name=name)
        found = execution["evaluation"]
        colour = "green" if found["success"] else {"WARN": "amber", "ERROR": "red"}[found["severity"]]
        return colour, found["description"], execution["runId"]

    def failed_ticks(self):
        sensors = [sensor for location in self.ask(TICKS)["nodes"] for sensor in location["sensors"]]
        return {sensor["name"]: ticks for sensor in sensors if (ticks := sensor["sensorState"]["ticks"])}


@contextmanager
def running_ui(workspace, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    instance = yaml.safe_load(packaged("dagster.yaml").read_text())
    instance["run_queue"]["dequeue_interval_seconds"] = 1
    (workspace.settings.folder("dagster") / "dagster.yaml").write_text(yaml.safe_dump(instance))
    environment = os.environ | {"DAGSTER_GRPC_TIMEOUT_SECONDS": str(PATIENCE_SECONDS)}
    command = [sys.executable, "-m", "threatres", "ui", "--port", str(port), *arguments]
    with (log := workspace.settings.home / "ui.log").open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment, start_new_session=True)
    try:
        ui = Ui(f"http://127.0.0.1:{port}", process, log)
        ui.wait_until(lambda: ui.ask("{ assetNodes { id } }"))
        yield ui
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
