"""`pgsim.snapshot` against a mock of Ray's dashboard, and `check` on a recorded snapshot."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

import pgsim
from pgsim._snapshot import taking

RECORDED = Path(__file__).parents[1] / "data/clusters/snapshot.json"
NODE = "ab" * 28


def task(number, name="work", state="PENDING_NODE_ASSIGNMENT", **fields):
    common = {"type": "NORMAL_TASK", "job_id": "01", "required_resources": {"CPU": 1}}
    return {"task_id": f"{number:06}", "name": name, "state": state, **common, **fields}


def actor(name, resources, node=NODE, **fields):
    state = "ALIVE" if node else "PENDING_CREATION"
    row = {"actor_id": name, "class_name": "A", "name": name, "state": state, "node_id": node}
    return {**row, "required_resources": resources, **fields}


class Dashboard(HTTPServer):
    """One node with 2 CPUs and a GPU. Lists are filtered and then cut, as Ray's are."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        node = {"node_id": NODE, "node_ip": "192.0.2.1", "state": "ALIVE", "is_head_node": True}
        nodes = [{**node, "resources_total": {"CPU": 2, "GPU": 1}}]
        self.lists = {"nodes": nodes, "placement_groups": [], "actors": [], "tasks": []}
        self.usage, self.limit, self.token, self.redirect = "0.0/2.0 CPU", 10_000, None, None
        self.requests = []

    def answer(self, path, query):
        if path == "/api/version":
            return 200, {"ray_version": "2.61.0"}
        if path == "/nodes":
            return 200, {"data": {"nodeLogicalResources": {NODE: self.usage}}}
        if int(query["limit"][0]) > self.limit:
            return 400, {"msg": f"Given limit exceeds the supported limit {self.limit}."}
        every = rows = self.lists[path.rpartition("/")[2]]
        parts = (query[f"filter_{part}"] for part in ("keys", "predicates", "values"))
        for key, predicate, value in zip(*parts, strict=True):
            rows = [row for row in rows if (row[key] == value) == (predicate == "=")]
        counts = {
            "total": len(every),
            "num_after_truncation": len(every),
            "num_filtered": len(rows),
        }
        return 200, {"data": {"result": {**counts, "result": rows[: self.limit]}}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        server.requests.append(self.headers["Authorization"])
        if server.redirect:
            status, reply = 302, {}
        elif server.token and self.headers["Authorization"] != f"Bearer {server.token}":
            status, reply = 401, {}
        else:
            status, reply = server.answer(url.path, parse_qs(url.query))
        self.send_response(status)
        self.send_header("Location", server.redirect or "")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


def serve():
    with Dashboard() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


dashboard = pytest.fixture(serve, name="dashboard")
bystander = pytest.fixture(serve, name="bystander")


@pytest.fixture(autouse=True)
def own_token_and_no_pause(monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "mine")
    monkeypatch.setattr(taking, "_PAUSE_SECONDS", 0)


def test_lists_beyond_the_limit_come_whole(dashboard):
    dashboard.limit = 4
    dashboard.lists["tasks"] = [task(number, f"f{number % 3}") for number in range(50)]
    snapshot = pgsim.snapshot(dashboard.address)
    assert len({one["task_id"] for one in snapshot["tasks"]}) == len(snapshot["tasks"]) == 50
    assert snapshot["incomplete"] == []


def test_a_list_that_cannot_be_had_whole_withholds_the_verdict(dashboard):
    dashboard.limit = 100
    dashboard.lists["tasks"] = [task(number) for number in range(101)]
    with pytest.raises(pgsim.InputError, match="only 100 of the tasks"):
        pgsim.check(pgsim.snapshot(dashboard.address))


def test_no_proxy_variable_or_redirect_leads_elsewhere(dashboard, bystander, monkeypatch):
    for name in "http_proxy", "HTTP_PROXY", "ALL_PROXY", "RAY_ADDRESS", "RAY_API_SERVER_ADDRESS":
        monkeypatch.setenv(name, bystander.address)
    monkeypatch.setenv("no_proxy", "")
    assert len(pgsim.snapshot(dashboard.address)["nodes"]) == 1
    for address in "", "auto", dashboard.address.replace("http", "ray"):
        with pytest.raises(pgsim.InputError, match="give the address"):
            pgsim.snapshot(address)
    dashboard.redirect = bystander.address
    with pytest.raises(pgsim.InputError, match="redirects"):
        pgsim.snapshot(dashboard.address)
    assert bystander.requests == []


def test_the_token_goes_only_to_a_server_that_asks(dashboard):
    pgsim.snapshot(dashboard.address)
    assert set(dashboard.requests) == {None}
    dashboard.token = "mine"
    assert "mine" not in json.dumps(pgsim.snapshot(dashboard.address))
    dashboard.token = "another"
    with pytest.raises(pgsim.InputError, match="needs the cluster's token"):
        pgsim.snapshot(dashboard.address)


def test_what_no_list_explains_still_holds_its_room(dashboard):
    dashboard.usage = "1.0/1.0 GPU"
    dashboard.lists["actors"] = [actor("late", {"GPU": 1}, None)]
    assert "unlisted-on-head" in str(pgsim.check(pgsim.snapshot(dashboard.address)))


def test_what_waits_beside_free_room_is_not_said_to_start(dashboard):
    dashboard.lists["actors"] = [actor("tied", {"GPU": 1}, None)]
    snapshot = pgsim.snapshot(dashboard.address)
    with pytest.raises(pgsim.InputError, match="tied waits on the cluster, although there is room"):
        pgsim.check(snapshot)
    assert pgsim.check(snapshot, overrides={"ignore": "waiting"}).always


def test_a_blocked_parent_has_lent_its_cpu(dashboard):
    dashboard.usage = "2.0/2.0 CPU"
    running = {"state": "RUNNING", "node_id": NODE}
    children = [task(number, "child", **running, parent_task_id="000000") for number in (1, 2)]
    dashboard.lists["tasks"] = [task(0, "parent", **running), *children, task(3, "next")]
    report = str(pgsim.check(pgsim.snapshot(dashboard.address), fixes=False))
    assert report.count("is PENDING") == 1
    assert "task-child-000002" in report
    assert "parent" not in report


def test_a_recorded_snapshot_names_the_holders_beside_a_job():
    result = pgsim.check(cluster=RECORDED, job={"op": "actor", "num_gpus": 3}, fixes=False)
    assert result.never
    found = next(one for one in result["diagnoses"] if one["subject"] == "actor")
    holders = {name.rsplit("-", 1)[0] for name in found["culprits"]}
    assert holders == {"server", "loading", "train", "task-render"}


def test_what_waited_may_start_on_a_larger_node():
    node = next(one["name"] for one in pgsim.import_cluster(RECORDED)["nodes"] if one["labels"])
    result = pgsim.check(RECORDED, overrides={f"{node}.GPU": 32}, fixes=False)
    assert {one["subject"].split("-")[0] for one in result["diagnoses"]} == {"elsewhere", "task"}
