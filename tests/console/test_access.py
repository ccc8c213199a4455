"""Who gets into the console, and what other sites can do to it."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from stand_ins.api_server import root
from stand_ins.console_visitors import Page, Visitor, link_for, signed_in
from stillhouse_api.console.site import ROUTES

GUARDED = [route for route in ROUTES if not route.is_public]


@pytest.fixture
def stranger(api):
    with closing(Visitor(api)) as it:
        yield it


def address_of(route):
    return route.path.format(id="x", kind="identity", name="identity")


def test_the_owners_token_signs_in_and_leads_on_to_the_page_that_was_asked_for(stranger, cli, home):
    assert stranger.open("/memory?q=a+b").path == "/sign-in"
    for wrong in ("wrong", cli("token", "--scope", "assistant").stdout, cli("token", "--scope", "adapter").stdout, ""):
        assert stranger.press("Sign in", token=wrong).status == 403
        assert not stranger.client.cookies
    assert stranger.press("Sign in", token=cli("token").stdout).value("Search", "q") == "a b"
    [session] = stranger.client.cookies.values()
    assert session not in (home / "state" / "sessions.json").read_text()
    assert stranger.client.get("/api/v1/status").status_code == 401


def test_a_link_works_once_and_for_ten_minutes_and_gives_a_strict_cookie(api, stranger, cli, clock):
    link, late = cli("console", "--json").json["url"], link_for(api)
    cookie = stranger.client.get(link, follow_redirects=False).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert stranger.open("/").path == "/"
    stranger.client.cookies.clear()
    assert "was used or has expired" in stranger.open(link).text
    clock.advance(minutes=10)
    assert stranger.open(late).status == 403


def test_a_session_survives_a_restart_and_ends_with_sign_out_a_new_token_or_time(serve, cli, clock):
    with serve() as api, signed_in(api) as leaving, signed_in(api) as staying:
        cookies = [(visitor.client.base_url.path, dict(visitor.client.cookies)) for visitor in (leaving, staying)]
        leaving.press("Sign out")
    with serve() as api, closing(Visitor(api)) as visitor:

        def gets_in(cookie):
            entrance, visitor.client.cookies = cookie
            visitor.client.base_url = root(api, entrance)
            return visitor.open("/").path == "/"

        assert list(map(gets_in, cookies)) == [False, True]
        clock.advance(days=30)
        assert not gets_in(cookies[1])
        clock.advance(days=-1)
        assert gets_in(cookies[1])
        cli("token", "--renew")
        assert not gets_in(cookies[1])


def test_the_cookie_opens_nothing_without_its_own_entrance(api, visitor, stranger):
    stranger.client.cookies = dict(visitor.client.cookies)
    with signed_in(api) as other:
        for address in ("/", "/sign-in", "/nowhere", f"{other.client.base_url.path}memory"):
            response = stranger.client.get(root(api, address), headers={"Accept": "text/html"})
            assert "Sign out" not in response.text
            assert visitor.client.base_url.path not in f"{response.url} {response.text}"


def test_every_page_needs_a_session_and_every_form_its_key(api, stranger, visitor):
    assert len(GUARDED) > 40
    assert {route.path for route in ROUTES if route.is_public} == {"/sign-in"}
    strangers_key = stranger.open("/").value("Sign in", "key")
    for route in GUARDED:
        if route.method == "GET":
            assert stranger.open(address_of(route)).path == "/sign-in"
        else:
            for client, key in (
                (stranger.client, strangers_key),
                (visitor.client, strangers_key),
                (visitor.client, ""),
            ):
                refused = Page(client.post(address_of(route), data={"key": key, "content": "An hour's work."}))
                assert refused.status == 403
                assert "An hour's work." in refused.text or route.takes_files  # A stranger's upload is never read.
    assert not api.get("/activity").json()["paused"]


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_a_page_elsewhere_is_refused_even_with_the_cookie_and_the_key(api, visitor, headers):
    visitor.client.headers.update(headers)
    assert visitor.press("Run a cycle now").status == 403
    assert api.get("/runs").json() == []


@pytest.mark.parametrize("address", ["//other.example", "https://other.example", "/\\other.example", "/\r\nA: b", "/é"])
def test_no_form_or_link_leads_to_another_site(visitor, address):
    fields = {"key": visitor.page.value("Sign out", "key"), "back": address}
    paused = visitor.client.post("/pause", data=fields, follow_redirects=False)
    assert paused.headers["location"] == visitor.client.base_url.path
    signed_in = visitor.client.get("/sign-in", params={"next": address.removeprefix("/")}, follow_redirects=False)
    assert httpx.URL("http://here/").join(signed_in.headers["location"]).host == "here"


def test_the_policy_allows_no_inline_script_and_no_frame(visitor):
    policy = visitor.client.get("/").headers["content-security-policy"]
    rules = dict(rule.split(" ", 1) for rule in policy.split("; "))
    assert set(rules.values()) == {"'none'", "'self'"}
    assert (rules["default-src"], rules["frame-ancestors"], rules["form-action"]) == ("'none'", "'none'", "'self'")


@pytest.mark.parametrize("junk", ["x", "\0", "%", "é" * 300, "..", "-1", "9" * 30, "<b>", "rev-99999999999999999999"])
def test_no_junk_in_a_path_or_a_field_causes_a_fault(visitor, junk):
    names = "q view entity as_of trust state page status days author kind name id decision reason version rating"
    fields = dict.fromkeys(names.split(), junk) | {"key": visitor.page.value("Sign out", "key")}
    part = "".join(f"%{byte:02x}" for byte in junk.encode())
    for route in (route for route in GUARDED if route.path != "/sign-out"):
        address = route.path.format(id=part, kind="skill", name=part)
        sent = {"params" if route.method == "GET" else "data": fields}
        response = visitor.client.request(route.method, address, follow_redirects=False, **sent)
        assert response.status_code < 500, (route.path, response.text)


def test_a_wrong_address_is_a_page_for_a_browser_and_json_for_others(stranger):
    assert "no such page" in stranger.client.get("/nowhere", headers={"Accept": "text/html"}).text
    assert stranger.client.get("/nowhere").json()["error"]["code"] == "not_found"
    assert stranger.client.get("/static/../console.css").status_code == 404


def test_a_home_that_does_not_open_says_why_to_the_owner_alone(visitor, stranger, write):
    write("stillhouse.toml", "[model]\nchat = ")
    assert "stillhouse.toml" in visitor.open("/").text
    assert "stillhouse.toml" not in stranger.open("/").text


def test_with_no_server_the_command_serves_the_home_itself(agent):
    command = [Path(sys.executable).with_name("stillhouse"), "console", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            with httpx.Client(follow_redirects=True, trust_env=False, verify=False, timeout=60) as client:
                page = Page(client.get(json.loads(server.stdout.readline())["url"]))
        finally:
            server.terminate()
    assert "Which character?" in page.text


def test_in_a_container_the_link_names_the_published_port(api, cli, monkeypatch):
    assert cli("console").stdout.startswith(root(api, "/sign-in?code="))
    monkeypatch.setenv("STILLHOUSE_PUBLISHED_URL", "http://127.0.0.1:9999")
    assert cli("console").stdout.startswith("http://127.0.0.1:9999/sign-in?code=")
