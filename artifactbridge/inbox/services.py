"""The chat and push services that Apprise may reach.

Apprise has its own HTTP client, outside the address guard. So each service here sends only to
its vendor's hosts, and every option that could name another host or a local file is refused.
"""

import re
from typing import Any

from artifactbridge.core.errors import Invalid

SERVICES = {
    "NotifySlack": "Slack",
    "NotifyWorkflows": "Microsoft Teams",
    "NotifyTelegram": "Telegram",
    "NotifyDiscord": "Discord",
    "NotifyGoogleChat": "Google Chat",
    "NotifyWebexTeams": "Webex",
    "NotifyZulip": "Zulip",
    "NotifyPushover": "Pushover",
    "NotifyPushBullet": "Pushbullet",
    "NotifyNtfy": "ntfy",
}
# Services whose URL names a host: the attribute that holds it, and the hosts of the vendor.
VENDOR_HOSTS = {
    "Microsoft Teams": ("host", r"[a-z0-9.-]+\.(logic\.azure\.(com|us)|api\.powerplatform\.com)"),
    "Zulip": ("hostname", r"zulipchat\.com"),
}
OPTIONS = {
    *("to", "key", "token", "thread", "topic", "priority", "sound", "silent"),
    *("api-version", "sig", "sp", "sv", "pa"),
}


def load(url: str) -> tuple[str, Any]:
    """The service's name and its Apprise plugin, or a refusal. It opens no connection."""
    import apprise
    from apprise.plugins import N_MGR, url_to_dict

    parts = url_to_dict(url)  # type: ignore[no-untyped-call]
    name = parts and SERVICES.get(N_MGR[parts["schema"]].__name__)
    if not name:
        raise Invalid(f"Give a webhook or Apprise URL of one of: {', '.join(SERVICES.values())}.")
    if refused := sorted(set(parts.get("qsd") or ()) - OPTIONS):
        raise Invalid(f"Remove the option '{refused[0]}' from the URL: it is not allowed here.")
    plugin: Any = apprise.Apprise.instantiate(
        parts, asset=apprise.AppriseAsset(app_id="ArtifactBridge", app_desc="ArtifactBridge")
    )
    if plugin is None:
        raise Invalid(f"This is not a complete {name} URL. Copy it again from {name}.")
    if not _stays_with_vendor(name, plugin):
        raise Invalid(f"Only the hosted service of {name} can be used, at its usual address.")
    plugin.redirects = False
    return name, plugin


def send(url: str, *, title: str, body: str) -> bool:
    import apprise

    sender = apprise.Apprise()
    sender.add(load(url)[1])
    return bool(
        sender.notify(
            title=_without_pings(title),
            body=_without_pings(body),
            body_format=apprise.NotifyFormat.TEXT,
        )
    )


def _stays_with_vendor(name: str, plugin: Any) -> bool:
    if name == "ntfy":
        return bool(plugin.mode == "cloud")
    if name not in VENDOR_HOSTS:
        return True
    attribute, hosts = VENDOR_HOSTS[name]
    host = str(getattr(plugin, attribute)).lower()
    return plugin.port in {None, 443} and re.fullmatch(hosts, host) is not None


def _without_pings(text: str) -> str:
    """A zero-width space keeps @everyone and its like from calling a whole channel."""
    return (
        text.replace("@", "@\u200b").replace("<!", "<\u200b!").replace("<users/", "<\u200busers/")
    )
