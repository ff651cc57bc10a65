from datetime import timedelta

import pytest
from django.utils import timezone

from artifactbridge.workspaces.models import AuditEntry
from delegations.executors.doctor.calls import CAPABILITIES, PROBE
from delegations.executors.eligibility import eligible_runners
from delegations.executors.models import Executor
from tests.peers.hermes import Hermes
from tests.peers.pool_listener import PoolRunner
from tests.peers.scripted import ScriptedPeer
from tests.processes import eventually

TOOLS_URL = "http://127.0.0.1:8000/mcp/agent-gateway"


@pytest.fixture
def enrol(api, admin, running):
    def save(peer, *, configure=True):
        running(peer)
        body = {"name": "Runner", "url": peer.url, "bearer_token": peer.token}
        response = api(admin).post("/api/v1/executors", body)
        assert response.status_code == 201, response.data
        peer.id, peer.path = response.data["id"], f"/api/v1/executors/{response.data['id']}"
        if configure:
            peer.configure(peer.id, response.data["connection_revision"], TOOLS_URL)
        return peer

    return save


def failure_in(check):
    assert check.data["outcome"] == "failed"
    [failure] = [each for each in check.data["findings"] if each["status"] == "failed"]
    return failure


@pytest.mark.parametrize(("protocol", "count"), [(1, 6), (2, 7)])
def test_a_runner_is_eligible_only_with_proof_and_consent(enrol, api, admin, protocol, count):
    runner, client = enrol(PoolRunner(protocol=protocol)), api(admin)
    assert runner.requests == []
    early = client.post(f"{runner.path}/consent")
    assert (early.status_code, early.data["error"]["code"]) == (409, "capability_probe_required")

    assert client.post(f"{runner.path}/check").data["outcome"] == "passed"
    assert not eligible_runners(admin.workspace_id)
    saved = client.post(f"{runner.path}/consent").data

    assert len(eligible_runners(admin.workspace_id)) == 1
    assert (saved["proof"]["protocol_version"], len(saved["proof"]["capabilities"])) == (
        protocol,
        count,
    )
    assert (saved["requests_per_minute"], runner.requests) == (55, [PROBE])
    assert client.delete(f"{runner.path}/consent").status_code == 204
    assert not eligible_runners(admin.workspace_id)


@pytest.mark.parametrize("change", [{}, {"url": "http://127.0.0.1:1/"}])
def test_a_connection_change_voids_proof_and_consent(enrol, api, admin, change):
    runner, client = enrol(PoolRunner()), api(admin)
    client.post(f"{runner.path}/check"), client.post(f"{runner.path}/consent")

    saved = client.post(f"{runner.path}/change-endpoint", {"bearer_token": "new", **change}).data

    assert (saved["connection_revision"], saved["is_proven"], saved["has_consent"]) == (
        2,
        False,
        False,
    )
    stale = client.post(f"{runner.path}/consent", {"connection_revision": 1})
    assert stale.data["error"]["code"] == "connection_changed"


def test_other_edits_and_checks_keep_the_revision(enrol, api, admin, make_member):
    runner, client = enrol(PoolRunner()), api(make_member("Second admin", is_admin=True))
    client.post(f"{runner.path}/check"), client.post(f"{runner.path}/consent")
    client.post(f"{runner.path}/change-endpoint", {"url": runner.url, "bearer_token": runner.token})
    client.post(f"{runner.path}/check")

    saved = client.patch(runner.path, {"name": "GPU", "slots": 9, "is_draining": True}).data

    assert (saved["connection_revision"], saved["slots"], saved["has_consent"]) == (1, 9, True)
    assert not eligible_runners(admin.workspace_id)
    client.patch(runner.path, {"is_draining": False})
    assert len(eligible_runners(admin.workspace_id)) == 1
    assert client.delete(runner.path).status_code == 204
    assert not eligible_runners(admin.workspace_id)
    assert client.get("/api/v1/executors").data["results"] == []
    assert set(AuditEntry.objects.values_list("action", flat=True)) >= {
        "runner.added",
        "runner.consent_given",
        "runner.updated",
        "runner.removed",
    }


def test_a_runner_with_other_settings_is_told_the_right_ones(enrol, api, admin):
    runner = enrol(PoolRunner())
    runner.revision = "7"
    fix = failure_in(api(admin).post(f"{runner.path}/check"))["fix"]
    assert f"EXECUTOR_ID={runner.id}" in fix
    assert "CONNECTION_REVISION=1" in fix


def test_stock_hermes_is_no_runner(enrol, api, admin):
    runner = enrol(Hermes(), configure=False)
    assert "9901" in failure_in(api(admin).post(f"{runner.path}/check"))["fix"]


@pytest.mark.parametrize(
    "fault",
    [
        {"nonce": "x" * 43},
        {"protocolVersion": True},
        {"capabilities": CAPABILITIES[1:]},
        {"capabilities": [*CAPABILITIES, "same_session_continuation"]},
        {"capabilities": [*CAPABILITIES, CAPABILITIES[0]]},
    ],
)
def test_a_proof_must_be_exact(enrol, api, admin, fault):
    peer = enrol(ScriptedPeer(), configure=False)
    peer.on[PROBE] = lambda params: params | {"capabilities": CAPABILITIES}
    assert api(admin).post(f"{peer.path}/check").data["outcome"] == "passed"

    peer.on[PROBE] = lambda params: params | {"capabilities": CAPABILITIES} | fault

    assert failure_in(api(admin).post(f"{peer.path}/check"))["step"] == "capabilities"
    assert api(admin).get(peer.path).data["is_proven"] is False


def test_a_rate_limit_keeps_the_proof(enrol, api, admin):
    runner = enrol(PoolRunner(rate_limit=1))
    api(admin).post(f"{runner.path}/check")
    assert api(admin).post(f"{runner.path}/check").status_code == 429
    assert api(admin).get(runner.path).data["is_proven"] is True


def test_a_due_proof_is_checked_again_by_itself(server, enrol, api, admin):
    runner, client = enrol(PoolRunner()), api(admin)
    client.post(f"{runner.path}/check"), client.post(f"{runner.path}/consent")
    saved = Executor.objects.filter(pk=runner.id)

    def becomes(eligible):
        saved.update(check_at=timezone.now() - timedelta(seconds=1))
        eventually(lambda: eligible_runners(admin.workspace_id).exists() is eligible)

    runner.revision = "7"
    becomes(eligible=False)
    runner.revision = "1"
    becomes(eligible=True)
    client.delete(runner.path)
