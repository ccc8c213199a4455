"""The routes for what only the console or a local command could do."""

import pytest

from stand_ins.api_server import root


@pytest.mark.parametrize(("decision", "body"), [("approve", {}), ("reject", {"reason": "No."})])
def test_a_proposal_is_reopened(proposal, character, serve, decision, body):
    before = character()
    with serve() as api:
        assert api.post(f"/proposals/{proposal.id}/reopen").status_code == 409
        api.post(f"/proposals/{proposal.id}/{decision}", json=body).raise_for_status()
        assert api.post(f"/proposals/{proposal.id}/reopen").json()["status"] == "pending"
    assert character() == before


def test_a_retraction_is_undone(api):
    note = api.post("/notes", json={"text": "The key is under the pot."}).json()["id"]
    assert api.post(f"/patterns/{note}/retract").json()["state"] != "live"
    assert api.post(f"/patterns/{note}/undo").json()["state"] == "live"


def test_meditate_goes_through_a_server(api, cli, monkeypatch):
    monkeypatch.setenv("STILLHOUSE_URL", root(api))
    refusal = api.post("/meditations", json={"days": 7}).json()["error"]["message"]
    assert cli("meditate", "--days", 7).stderr.strip() == refusal
