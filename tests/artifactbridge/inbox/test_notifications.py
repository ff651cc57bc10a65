import email
import email.policy
import json
from uuid import uuid4

import pytest
from aiosmtpd.controller import Controller
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.slack import NotifySlack
from django.db import connection
from django.utils import timezone

from artifactbridge.core.errors import Invalid
from artifactbridge.inbox import actions, channels, services
from artifactbridge.inbox.models import Channel, Notification
from artifactbridge.workspaces import members
from artifactbridge.workspaces.audiences import change_audience
from tests.processes import free_port

DISCORD = f"https://discord.com/api/webhooks/123456789012345678/{'t' * 64}"
SLACK = "https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
TEAMS = "/workflows/abc123/triggers/manual/paths/invoke?api-version=2016-06-01&sp=x&sv=1.0&sig=abc"


class Mailbox(list):
    refusal = None

    async def handle_DATA(self, server, session, envelope):
        if not self.refusal:
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.refusal or "250 OK"


@pytest.fixture
def mailbox(settings):
    server = Controller(Mailbox(), hostname="127.0.0.1", port=free_port())
    server.start()
    settings.EMAIL_IS_CONFIGURED = True
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    yield server.handler
    server.stop()


@pytest.fixture
def vendor(receiver, monkeypatch):
    """Apprise's real plugins, with their vendors' addresses pointed at the receiver."""
    monkeypatch.setattr(NotifyDiscord, "notify_url", receiver.url)
    monkeypatch.setattr(NotifySlack, "webhook_url", receiver.url)
    return receiver


def test_an_item_goes_out_by_email_to_those_who_want_it(
    deliver, mailbox, member, colleague, notify, signed_in, settings
):
    [unwanted] = channels.channels_of(colleague)
    signed_in(colleague).post(f"/settings/notifications/{unwanted.pk}/kinds", {"kinds": ["result"]})
    notify(title="Hermès asks\nBcc: other@example.com", body="Which region?")
    deliver()

    [message] = mailbox
    assert (message["To"], message["Bcc"]) == (member.user.email, None)
    assert message["Subject"] == "Hermès asks Bcc: other@example.com"
    assert message.get_content().split() == ["Which", "region?", f"{settings.PUBLIC_URL}/rooms/1"]


def test_a_retry_carries_no_erased_text(deliver, mailbox, member, notify, signed_in):
    mailbox.refusal, source = "451 Later", uuid4()
    notify(member_ids=[member.pk], body="a pasted secret", source_id=source)
    deliver()
    assert "did not take the message" in signed_in(member).get("/settings/notifications").text

    actions.erase(source)
    mailbox.refusal = None
    Notification.objects.update(due_at=timezone.now())
    deliver()

    assert ["secret" in message.get_content() for message in mailbox] == [False]


@pytest.mark.parametrize("change", ["lost access", "removed", "resolved"])
def test_what_has_left_the_inbox_is_not_sent(
    deliver, mailbox, admin, member, colleague, audience, notify, change
):
    change_audience(audience, everyone=change != "lost access")
    notify()
    match change:
        case "lost access":
            change_audience(audience, member_ids=[member.pk])
        case "removed":
            members.remove_member(actor=admin, member_id=colleague.pk)
        case "resolved":
            actions.resolve("task:1", member=colleague)
    deliver()
    assert [message["To"] for message in mailbox] == [member.user.email]


@pytest.mark.parametrize("url", [DISCORD, SLACK])
def test_an_item_goes_out_through_apprise_and_pings_nobody(
    deliver, vendor, member, notify, signed_in, url
):
    page = signed_in(member).post("/settings/notifications", {"url": f" {url} "}, follow=True)
    notify(body="Which region, @everyone <!channel>?")
    deliver()

    [(body, _)] = vendor.received
    sent = json.dumps(json.loads(body), ensure_ascii=False)
    assert all(text in sent for text in ("Hermes asks", "Which region", "/rooms/1"))
    assert not any(ping in sent for ping in ("@everyone", "<!channel"))
    with connection.cursor() as cursor:
        cursor.execute("SELECT url FROM inbox_channel")
        assert url[-20:] not in page.text + str(cursor.fetchall())


def test_a_test_message_reports_its_outcome(vendor, member, colleague, signed_in):
    base = f"/settings/notifications/{channels.add_channel(member=member, url=DISCORD).pk}"
    vendor.statuses = [404]
    assert [signed_in(member).post(f"{base}/test").status_code for _ in range(2)] == [409, 302]
    for action in ("test", "kinds", "remove"):
        assert signed_in(colleague).post(f"{base}/{action}").status_code == 404
    signed_in(member).post(f"{base}/remove")
    assert not Channel.objects.exists()


@pytest.mark.parametrize(
    ("url", "service"),
    [
        (f"https://prod-1.westus.logic.azure.com:443{TEAMS}", "Microsoft Teams"),
        (
            f"https://a1.b2.environment.api.powerplatform.com:443/powerautomate/automations/direct{TEAMS}",
            "Microsoft Teams",
        ),
        ("tgram://123456789:abcdefg_hijklmnop/12345", "Telegram"),
        ("https://chat.googleapis.com/v1/spaces/AAAA/messages?key=abc&token=def", "Google Chat"),
        (f"wxteams://{'a' * 80}", "Webex"),
        (f"zulip://bot@team/{'a' * 32}/general", "Zulip"),
        (f"pover://{'u' * 30}@{'a' * 30}", "Pushover"),
        (f"pbul://{'a' * 32}", "Pushbullet"),
        ("ntfy://my-topic", "ntfy"),
    ],
)
def test_listed_services_load(url, service):
    assert services.load(url)[0] == service


@pytest.mark.parametrize(
    "url",
    [
        "json://127.0.0.1:9/",
        "https://127.0.0.1:9/hook",
        "syslog://",
        "workflows://127.0.0.1:9/abc/def",
        "workflows://x.logic.azure.com.example/abc/def",
        "workflows://x.logic.azure.com:8443/abc/def",
        f"zulip://bot@team.example.com/{'a' * 32}",
        "ntfy://127.0.0.1:9/topic",
        "ntfy://localhost?to=topic&mode=private",
        f"{DISCORD}?template=card.json",
        f"{SLACK}?TEMPLATE=card.json",
        f"{SLACK}?verify=no",
        "discord://",
        "not a URL",
    ],
)
def test_anything_that_could_leave_the_vendor_is_refused(url):
    with pytest.raises(Invalid):
        services.load(url)
