import json
import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from stand_ins.api_server import client_of, root, run
from stand_ins.samples import TOPICS, teaching
from stand_ins.scripted_ollama import Http
from stillhouse import StillhouseError
from stillhouse.store.access import tokens
from stillhouse_api.routes import importing

ASSISTANT_MAY = {
    *("GET /" + path for path in "proposals history history/x persona runs runs/x distill-plan status".split()),  # noqa: SIM905
    *("GET /search", "POST /search", "POST /excerpts", "GET /views", "GET /noise", "GET /why", "POST /episodes"),
    *(f"GET /contemplation{path}" for path in ("", "/insights", "/stats")),
    *(f"POST /contemplation/{path}" for path in ("start", "stop", "thoughts", "insights/take", "insights/x/feedback")),
    *("PUT /contemplation/threshold", "POST /contemplation/scratch/clear"),
}
ADAPTER_MAY = {
    *(f"POST /adapter/{path}" for path in ("orders", "items", "responses", "posts", "claims", "deliveries")),
    *(
        "POST /adapter/reception",
        "POST /adapter/puzzles",
        "POST /adapter/periods/x/end",
        "PUT /adapter",
        "POST /episodes",
    ),
}


@pytest.fixture
def as_scope(api, host):
    with client_of(root(api), "none") as client:

        def signed(scope):
            client.headers["Authorization"] = f"Bearer {tokens(host.home, os.environ)[scope]}"
            return client

        yield signed


def routes(api):
    for path, methods in api.get(root(api, "/openapi.json")).json()["paths"].items():
        if path.startswith("/api/v1"):
            yield from ((method.upper(), path[7:].format(id="x", decision="vouch")) for method in methods)


def code_of(response):
    assert response.json().keys() == {"error"}
    assert response.json()["error"].keys() == {"code", "message"}
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic {token}", "Bearer {token}x", "Bearer é"])
def test_every_route_needs_the_token(api, header):
    found, token = list(routes(api)), api.headers["Authorization"].split()[1]
    assert len(found) > 25
    for method, path in found:
        response = api.request(method, path, headers={b"Authorization": header.format(token=token).encode()})
        assert code_of(response) == (401, "unauthorized")


@pytest.mark.parametrize(("scope", "allowed"), [("assistant", ASSISTANT_MAY), ("adapter", ADAPTER_MAY)])
def test_a_narrow_scope_reaches_only_its_routes(api, as_scope, scope, allowed):
    reached = {f"{m} {path}" for m, path in routes(api) if as_scope(scope).request(m, path).status_code != 403}
    assert reached == allowed


def test_origin_follows_from_the_scope_and_raw_text_is_the_owners(api, as_scope):
    def origin(client, **body):
        [episode] = client.post("/episodes", json=body).json()["ids"]
        trace = api.get("/why", params={"id": episode}).json()["episode"]
        assert as_scope("assistant").get("/why", params={"id": episode, "raw": True}).status_code == 403
        return trace["source_type"], trace["authors"]

    assert origin(api, text="Mine.") == ("owner", [])
    assert origin(api, text="Theirs.", author="Wren") == ("external", ["wren"])
    assert origin(as_scope("adapter"), text="A post.") == ("external", ["anonymous"])
    assert origin(as_scope("assistant"), text="A thought.", author="owner") == ("external", ["assistant"])
    assert as_scope("adapter").post("/episodes", json={"text": "x", "source_type": "owner"}).status_code == 422


def test_a_given_token_replaces_the_generated_one_and_a_renewal_takes_at_once(api, cli, monkeypatch, home):
    renewed = cli("token", "--renew").stdout.strip()
    assert api.get("/status").status_code == 401
    api.headers["Authorization"] = f"Bearer {renewed}"
    assert api.post("/notes", json={"text": f"It is {renewed}"}).status_code == 400
    monkeypatch.setenv("STILLHOUSE_TOKEN", "a-token-of-my-own-choosing")
    assert api.get("/status").status_code == 401
    assert api.get("/status", headers={"Authorization": "Bearer a-token-of-my-own-choosing"}).is_success
    assert not [path for path in (home / "state").rglob("*") if path.stat().st_mode & 0o077]


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "rebound.example"}, "foreign_host"),
        ({"Host": "127.0.0.1.rebound.example:80"}, "foreign_host"),
        ({"Origin": "https://other.example"}, "foreign_origin"),
        ({"Origin": "http://127.0.0.1:1"}, "foreign_origin"),
        ({"Origin": "null"}, "foreign_origin"),
    ],
)
def test_other_hosts_and_origins_are_refused(api, headers, code):
    for url in ("/status", root(api, "/metrics")):
        assert code_of(api.get(url, headers=headers)) == (403, code)
        assert api.get(url, headers={"Origin": root(api)}).is_success


def test_a_named_host_is_allowed(write, serve):
    write("stillhouse.toml", '[server]\nallowed_hosts = ["Box.lan"]')
    with serve() as api:
        assert api.get("/status", headers={"Host": "box.lan:8765"}).is_success


def test_limits_and_failures_have_one_shape(api, ollama, monkeypatch):
    monkeypatch.setattr(importing, "MAX_UPLOAD_BYTES", 100)
    ollama.script = Http(503, {"error": "busy"})
    cases = [
        (api.post("/episodes", content=b" " * 4_000_001), 413, "too_large"),
        (api.post("/episodes", content=iter([b" " * 2_000_001] * 2)), 413, "too_large"),
        (api.post("/imports", content=iter([b" " * 101])), 413, "too_large"),
        (api.post("/episodes", content=b"[" * 100_000), 400, "too_deep"),
        (api.post("/episodes", content=b"{nope"), 422, "invalid_request"),
        (api.post("/episodes", json=[{"text": "Fine."}, {"text": "Late.", "ts": "soon"}]), 400, "bad_input"),
        (api.post("/runs", json={"kind": "shell"}), 422, "invalid_request"),
        (api.post("/proposals/x/approve", json={"contnet": "Mine."}), 422, "invalid_request"),
        (api.post("/proposals/x/approve"), 404, "not_found"),
        (api.get("/nowhere"), 404, "not_found"),
        (api.get(root(api, "/docs")), 404, "not_found"),
        (api.delete("/status"), 405, "wrong_method"),
        (api.post("/ask", json={"text": "Hello"}), 503, "model_unavailable"),
    ]
    assert [code_of(response) for response, *_ in cases] == [(status, code) for _, status, code in cases]
    assert api.get("/status").json()["episodes"] == 0
    assert api.post("/episodes", json={"text": '\\"[{' * 50}).status_code == 201


def test_pages_link_to_the_next(api, write):
    for number in range(4):
        write("identity.md", f"Version {number}.")
        api.get("/history")
    seen, url = [], root(api, "/api/v1/history?limit=2")
    while url:
        response = api.get(url)
        seen.append([revision["id"] for revision in response.json()])
        url = "next" in response.links and root(api, response.links["next"]["url"])
    assert seen == [["rev-5", "rev-4"], ["rev-3", "rev-2"], ["rev-1"]]


def test_health_and_metrics_are_open_and_count(proposal, api):
    api.get("/search", params={"q": "private words"})
    del api.headers["Authorization"]
    assert api.get(root(api, "/healthz")).json() == {"status": "ok"}
    metrics = api.get(root(api, "/metrics")).text
    assert "stillhouse_pending_proposals 1.0" in metrics
    assert 'stillhouse_events_total{name="proposed.skill"} 1.0' in metrics
    assert 'stillhouse_request_seconds_count{route="search",status="200"} 1.0' in metrics
    assert "private" not in metrics


def test_of_twenty_simultaneous_approvals_one_wins(proposal, api, agent, home):
    def approve(number):
        content = f"---\nname: review-gently\ndescription: Version {number}.\n---\n"
        return api.post(f"/proposals/{proposal.id}/approve", json={"content": content}).status_code

    with ThreadPoolExecutor(20) as pool:
        statuses = list(pool.map(approve, range(20)))
    assert sorted(statuses) == [200] + [409] * 19
    assert f"Version {statuses.index(200)}." in (home / "skills/review-gently/SKILL.md").read_text()
    assert (len(api.get("/history").json()), agent.verify().ok) == (2, True)


def test_simultaneous_writes_keep_the_log_whole(api, agent):
    def write(number):
        route = ("/episodes", "/notes", "/ask")[number % 3]
        return api.post(route, json={"text": f"{TOPICS[number % 8]} {number}"}).is_success

    with ThreadPoolExecutor(12) as pool:
        assert all(pool.map(write, range(36)))
    checked = agent.verify()
    assert (checked.ok, checked.records, agent.status().unembedded_patterns) == (True, 60, 0)


def test_the_main_job_runs_over_http(api):
    upload = json.dumps(teaching(TOPICS[0])).encode("utf-16")
    assert api.post("/imports", content=upload).json()["episodes"] == 1
    done = run(api, "distill")
    assert (done["status"], done["result"]["run_id"], done["counts"]["patterns_added"]) == ("finished", done["id"], 1)
    assert api.get("/search", params={"q": "chisels"}).json()[0]["text"] == TOPICS[0]
    assert api.post(f"/runs/{done['id']}/replay").json()["identical"]
    assert [listed["id"] for listed in api.get("/runs").json()] == [done["id"]]


def test_the_server_holds_the_home_and_lets_go(serve, agent, monkeypatch):
    with serve() as api, pytest.raises(StillhouseError, match="`serve`"), agent._workspace.writing("test", wait=0):
        pass
    agent.remember("Free again.")
    with pytest.raises(httpx.ConnectError):
        httpx.get(root(api, "/healthz"), trust_env=False)
