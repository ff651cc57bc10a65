import base64
import hmac
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone
from standardwebhooks import Webhook as Verifier

from artifactbridge.core.models import Receipt
from artifactbridge.inbox import actions, tasks, webhooks
from artifactbridge.inbox.models import Item, Webhook, WebhookDelivery
from artifactbridge.inbox.outbox import LEASE, WebhookOutbox
from artifactbridge.workspaces import members
from artifactbridge.workspaces.audiences import change_audience, create_audience
from tests.processes import eventually


@pytest.fixture
def webhook(admin, receiver):
    return webhooks.create_webhook(actor=admin, url=f"{receiver.url}/hook", events=["task.*"])


@pytest.fixture
def emit(workspace):
    defaults = {"workspace_id": workspace.pk, "type": "task.answered", "data": {}, "audience": None}
    return lambda **changes: webhooks.emit(**defaults | changes)


def test_a_running_server_signs_and_retries(server, rest, admin, receiver, emit):
    created = rest(admin).post("/webhooks", json={"url": receiver.url, "events": ["task.*"]}).json()
    receiver.statuses, task_id = [503], uuid4()
    emit(data={"id": task_id})

    def log():
        return rest(admin).get(f"/webhooks/{created['id']}/deliveries").json()["results"][0]

    eventually(lambda: log()["outcome"] == "HTTP 503")
    WebhookDelivery.objects.filter(pk=log()["id"]).update(due_at=timezone.now())
    eventually(lambda: log()["state"] == "delivered")

    (_, first), (body, headers) = receiver.received
    event = Verifier(created["secret"]).verify(body, headers)
    assert (event["type"], event["data"]) == ("task.answered", {"id": str(task_id)})
    assert first["webhook-id"] == headers["webhook-id"] == log()["id"]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    digest = hmac.digest(base64.b64decode(created["secret"][6:]), signed, "sha256")
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"


def test_only_wanted_events_that_everyone_can_open_go_out(
    deliver, webhook, receiver, admin, outsider, emit, api
):
    shared, made_private = (create_audience(admin, everyone=True) for _ in range(2))
    emit(audience=shared, data={"n": 1})
    emit(type="proposal.decided")
    emit(workspace_id=outsider.workspace_id)
    emit(audience=create_audience(admin, everyone=False))
    emit(audience=made_private, data={"title": "Mergers"})
    change_audience(made_private, everyone=False)
    deliver()
    assert [json.loads(body)["data"] for body, _ in receiver.received] == [{"n": 1}]
    log = api(admin).get(f"/api/v1/webhooks/{webhook.pk}/deliveries").json()["results"]
    assert [entry["data"] for entry in log] == [{}, {"n": 1}]


def test_retries_end_and_can_be_started_again(deliver, webhook, receiver, admin, emit, signed_in):
    receiver.statuses = [500] * 7 + [302]
    emit()
    for _ in range(9):
        WebhookDelivery.objects.exclude(due_at=None).update(due_at=timezone.now())
        deliver()
    delivery = WebhookDelivery.objects.get()
    assert (delivery.state, delivery.attempts, len(receiver.received)) == ("failed", 8, 8)

    browser, log = signed_in(admin), f"/settings/webhooks/{webhook.pk}"
    assert "redirects are not followed" in browser.get(log).text
    browser.post(f"{log}/deliveries/{delivery.pk}/send")
    deliver()
    assert WebhookDelivery.objects.get().state == "delivered"


@pytest.mark.parametrize(("attempts", "state"), [(1, "delivered"), (8, "failed")])
def test_a_dead_workers_lease_runs_out(deliver, webhook, receiver, emit, attempts, state):
    emit()
    WebhookDelivery.objects.update(attempts=attempts, due_at=timezone.now() + LEASE)
    deliver()
    assert receiver.received == []
    WebhookDelivery.objects.update(due_at=timezone.now())
    deliver()
    assert WebhookDelivery.objects.get().state == state


def test_two_workers_send_each_event_once(deliver, webhook, receiver, emit):
    workers = [
        WebhookOutbox(WebhookDelivery.objects.select_related("webhook__owner")) for _ in range(2)
    ]
    for number in range(20):
        emit(data={"n": number})

    def work(outbox):
        eventually(lambda: outbox.send_due() or not (outbox.in_flight or outbox.due().exists()))
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, workers))

    assert sorted(json.loads(body)["data"]["n"] for body, _ in receiver.received) == list(range(20))


def test_410_pauses_the_webhook(deliver, webhook, receiver, emit):
    receiver.statuses = [410]
    for _ in range(2):
        emit()
        deliver()
    assert (len(receiver.received), Webhook.objects.get().is_paused) == (1, True)


def test_a_removed_owner_hears_no_more(deliver, webhook, receiver, admin, make_member, emit, api):
    successor = make_member(is_admin=True)
    emit()
    members.remove_member(actor=successor, member_id=admin.pk)
    emit()
    deliver()
    assert receiver.received == []

    api(successor).patch(f"/api/v1/webhooks/{webhook.pk}", {"is_active": True})
    api(successor).post(f"/api/v1/webhooks/{webhook.pk}/test")
    deliver()
    assert [json.loads(body)["type"] for body, _ in receiver.received] == ["webhook.test"]


def test_the_guard_decides_at_each_attempt(deliver, webhook, receiver, emit, settings):
    settings.PUBLIC_URL_IS_LOOPBACK = False
    emit()
    deliver()
    delivery = WebhookDelivery.objects.get()
    assert (delivery.state, receiver.received) == ("failed", [])
    assert "ARTIFACTBRIDGE_PRIVATE_NETWORKS=127.0.0.1/32" in delivery.outcome


def test_a_stuck_endpoint_holds_up_no_other(deliver, webhook, receiver, admin, emit):
    release = threading.Event()
    answer = receiver.handle_post
    receiver.handle_post = lambda request: (
        (request.path != "/hook" or release.wait(30)) and answer(request)
    )
    for _ in range(WebhookOutbox.slots + 10):
        emit()
    other = webhooks.create_webhook(actor=admin, url=f"{receiver.url}/other")
    webhooks.send_test(actor=admin, webhook_id=other.pk)

    tasks.deliver()
    eventually(lambda: other.deliveries.get().state == "delivered")

    assert webhook.deliveries.filter(attempts=1).count() == WebhookOutbox.slots_per_target
    webhook.deliveries.filter(attempts=0).delete()
    release.set()
    deliver()


@pytest.mark.parametrize(
    "fault",
    [
        {"url": "ftp://example.com"},
        {"url": "https://"},
        {"url": "https://example.com:port"},
        {"url": "https://user:password@example.com"},
        {"url": "http://127.0.0.1:9/"},
        {"events": ["answered"]},
    ],
)
def test_a_bad_webhook_is_refused(admin, api, settings, fault):
    settings.PUBLIC_URL_IS_LOOPBACK = False
    assert (
        api(admin).post("/api/v1/webhooks", {"url": "https://example.com"} | fault).status_code
        == 400
    )


def test_the_secret_is_shown_once_and_only_admins_here_manage(
    admin, member, outsider, api, signed_in
):
    client = api(admin)
    first, again = (
        client.post(
            "/api/v1/webhooks", {"url": "https://example.com/hidden"}, HTTP_IDEMPOTENCY_KEY="k"
        ).json()
        for _ in range(2)
    )
    url = f"/api/v1/webhooks/{first['id']}"
    later = signed_in(admin).get(f"/settings/webhooks/{first['id']}").text + client.get(url).text

    assert again == first | {"secret": None}
    assert not any(
        secret in later + Receipt.objects.get().answer for secret in ("whsec_", "/hidden")
    )
    assert [api(person).delete(url).status_code for person in (member, outsider, admin)] == [
        403,
        404,
        204,
    ]


def test_only_old_finished_rows_are_forgotten(webhook, emit, notify, member):
    notify()
    actions.resolve("task:1", member=member)
    emit(type="task.failed")
    WebhookDelivery.objects.update(due_at=None)
    emit()
    long_ago = timezone.now() - 2 * tasks.KEEP
    Item.objects.filter(member=member).update(resolved_at=long_ago)
    WebhookDelivery.objects.update(created_at=long_ago)

    tasks.forget_old_rows()

    assert (Item.objects.get().resolved_at, WebhookDelivery.objects.get().type) == (
        None,
        "task.answered",
    )
