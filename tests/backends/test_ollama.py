"""Reaching Ollama: what it lacks, how it fails, and which addresses are trusted."""

import threading

import pytest

from stand_ins.samples import teachings
from stand_ins.scripted_ollama import CHAT_MODEL, Http, ScriptedOllama
from stand_ins.scripted_ollama import marked_lessons as normal_reply
from stillhouse import StillhouseError
from stillhouse.backends import transport
from stillhouse.backends.transport import trusted_url


def test_think_is_not_sent_to_a_model_without_that_capability(learn, ollama):
    ollama.capabilities = ["completion"]
    ollama.script = lambda request: Http(400, {"error": "no think"}) if "think" in request else normal_reply(request)
    assert learn(*teachings(1)).patterns_added == 1


def test_a_model_that_is_not_pulled_gives_the_command(learn, ollama):
    ollama.script = Http(404, {"error": "model not found"})
    with pytest.raises(StillhouseError, match=f"`ollama pull {CHAT_MODEL}`"):
        learn(*teachings(1))
    del ollama.digests["nomic-embed-text:latest"]
    with pytest.raises(StillhouseError, match="`ollama pull nomic-embed-text`"):
        learn()


def test_a_missing_model_is_told_with_the_note_on_its_download(cli, agent, ollama, monkeypatch, tmp_path):
    ollama.digests = {}
    monkeypatch.setenv("STILLHOUSE_DOWNLOAD_NOTE", str(tmp_path / "download"))
    assert "Run `docker compose up` again" in cli("ask", "Hello.").stderr
    (tmp_path / "download").write_text(f"Downloading it:\n40%. {'x' * 9000}")
    error = cli("ask", "Hello.").stderr
    assert ("Downloading it: 40%." in error, len(error) < 700) == (True, True)


def test_with_ollama_stopped_the_error_says_how_to_start_it(cli, agent, file_of, dead_url, monkeypatch):
    agent.import_paths(file_of(*teachings(2)))
    monkeypatch.setenv("OLLAMA_BASE_URL", dead_url)
    result = cli("distill")
    assert (result.exit_code, result.stdout, agent.status().undistilled) == (1, "", 2)
    assert "`ollama serve`" in result.stderr


def test_a_busy_server_is_retried_with_growing_pauses(learn, ollama, monkeypatch):
    pauses = []
    monkeypatch.setattr(transport.time, "sleep", pauses.append)
    ollama.replies = [Http(503, {"error": "busy"}), Http(500, {"error": "runner died"})]
    assert learn(*teachings(1)).patterns_added == 1
    assert pauses == [0.001, 0.002]


def test_a_silent_server_times_out(open_agent, file_of, ollama):
    released = threading.Event()
    ollama.script = lambda _: released.wait()
    agent = open_agent("[model]\ntimeout_seconds = 1\nretries = 0")
    agent.import_paths(file_of(*teachings(1)))
    with pytest.raises(StillhouseError, match=r"timed out.*timeout_seconds"):
        agent.distill()
    released.set()


def test_redirects_and_proxy_variables_are_not_followed(learn, ollama, monkeypatch):
    elsewhere = ScriptedOllama()
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, elsewhere.url)
    ollama.script = Http(307, {}, {"Location": f"{elsewhere.url}/api/chat"})
    with pytest.raises(StillhouseError, match="redirect"):
        learn(*teachings(1))
    elsewhere.close()
    assert (len(ollama.chats), elsewhere.requests) == (1, [])


@pytest.mark.parametrize(
    "address",
    ["http://box.invalid", "http://localhost.box.invalid", "http://localhost@box.invalid", "file:///x", "http://[", ""],
)
def test_an_untrusted_or_malformed_address_is_refused(address):
    with pytest.raises(StillhouseError, match=r"OLLAMA_TRUSTED_HOSTS|plain address"):
        trusted_url(address, ["other.invalid"])


@pytest.mark.parametrize("address", ["http://localhost:1/", "127.0.0.2:1", "http://[::1]:1", "http://BOX.invalid:1"])
def test_loopback_and_trusted_hosts_are_accepted(address):
    assert trusted_url(address, ["Box.invalid"]).endswith(":1")


def test_a_cloud_model_is_refused(learn, ollama):
    ollama.tag_extras = {"remote_host": "https://cloud.invalid"}
    with pytest.raises(StillhouseError, match="cloud model"):
        learn(*teachings(1))
    assert not ollama.chats
