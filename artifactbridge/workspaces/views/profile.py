from datetime import timedelta
from uuid import UUID

from allauth.account.adapter import get_adapter
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from artifactbridge.core.errors import Invalid, TooMany
from artifactbridge.workspaces import members, passwords, tokens, totp
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from artifactbridge.workspaces.paging import page_of
from artifactbridge.workspaces.sign_in import sso

TOKEN_LIFETIMES = {days: timedelta(days=int(days)) for days in ["7", "30", "90", "365"]}


@member_page
def profile(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        members.rename(user=member.user, name=request.POST.get("name", ""))
        messages.success(request, "Your name is saved.")
        return redirect("settings-profile")
    context = {"has_totp": totp.is_on(member.user), "has_sso": sso.is_connected(member.user)}
    return render(request, "workspaces/profile.html", context)


@require_POST
@member_page
def change_password(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        # allauth counts a wrong one as a failed sign-in.
        is_right = get_adapter().reauthenticate(member.user, request.POST.get("current", ""))
    except ValidationError as error:
        raise TooMany(error.messages[0]) from None
    if not is_right:
        raise Invalid("The current password is wrong.")
    passwords.set_password(user=member.user, password=request.POST.get("password", ""))
    update_session_auth_hash(request, member.user)
    messages.success(request, "Your password is changed, and your other browsers are signed out.")
    return redirect("settings-profile")


@member_page
def api_tokens(request: HttpRequest, member: Member) -> HttpResponse:
    secret = None
    if request.method == "POST":
        days = request.POST.get("days", "90")
        if days != "never" and days not in TOKEN_LIFETIMES:
            raise Invalid("Choose when the token expires.")
        _, secret = tokens.create_token(
            member=member,
            name=request.POST.get("name", ""),
            scopes=request.POST.getlist("scopes"),
            expires_at=None if days == "never" else timezone.now() + TOKEN_LIFETIMES[days],
        )
    page = page_of(request, member.api_tokens.all())
    context = {"page": page, "secret": secret, "now": timezone.now()}
    return render(request, "workspaces/tokens.html", context)


@require_POST
@member_page
def revoke_token(request: HttpRequest, member: Member, token_id: UUID) -> HttpResponse:
    tokens.revoke_token(member=member, token_id=token_id)
    messages.success(request, "The token is revoked.")
    return redirect("settings-tokens")
