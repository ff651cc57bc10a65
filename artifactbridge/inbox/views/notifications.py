from uuid import UUID

from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.core.errors import Conflict, TooMany
from artifactbridge.inbox import channels
from artifactbridge.inbox.models import Kind
from artifactbridge.inbox.services import SERVICES
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page


@member_page
def notifications(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        channel = channels.add_channel(member=member, url=request.POST.get("url", ""))
        messages.success(request, f"{channel.service} is added. Send a test to see that it works.")
        return redirect("settings-notifications")
    context = {
        "channels": channels.channels_of(member),
        "kinds": Kind.choices,
        "services": SERVICES.values(),
        "has_mail": settings.EMAIL_IS_CONFIGURED,
    }
    return render(request, "inbox/notifications.html", context)


@require_POST
@member_page
def choose_kinds(request: HttpRequest, member: Member, channel_id: UUID) -> HttpResponse:
    channels.choose_kinds(member=member, channel_id=channel_id, kinds=request.POST.getlist("kinds"))
    return HttpResponse(status=204)


@require_POST
@member_page
def send_test(request: HttpRequest, member: Member, channel_id: UUID) -> HttpResponse:
    if not ratelimit.consume(request, action="test_notification"):
        raise TooMany("Too many tests. Try again in a minute.")
    outcome = channels.send_test(member=member, channel_id=channel_id)
    if not outcome.is_delivered:
        raise Conflict(f"{outcome.text}.", code="not_delivered")
    messages.success(request, "The test was sent.")
    return redirect("settings-notifications")


@require_POST
@member_page
def remove(request: HttpRequest, member: Member, channel_id: UUID) -> HttpResponse:
    channels.remove_channel(member=member, channel_id=channel_id)
    return redirect("settings-notifications")
