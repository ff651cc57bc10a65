"""The pages behind one-time links."""

from allauth.account.utils import perform_login
from allauth.core import ratelimit
from django.conf import settings
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from artifactbridge.core.errors import Forbidden, TooMany
from artifactbridge.workspaces import first_run, invitations, links, passwords
from artifactbridge.workspaces.members import checked_email
from artifactbridge.workspaces.models import Purpose, User
from artifactbridge.workspaces.pages import switch_to


@never_cache
def setup(request: HttpRequest, secret: str) -> HttpResponse:
    if request.method != "POST":
        first_run.find_setup(secret)
        return render(request, "workspaces/setup.html")
    member, first_page = first_run.create_first_admin(
        secret=secret,
        workspace_name=request.POST.get("workspace_name", ""),
        name=request.POST.get("name", ""),
        email=request.POST.get("email", ""),
        password=request.POST.get("password", ""),
    )
    response = _sign_in(request, member.user, first_page)
    switch_to(request, member)
    return response


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = links.find(Purpose.INVITATION, secret)
    account = User.objects.filter(email=invitation.email).first()
    if request.method != "POST":
        context = {"invitation": invitation, "account": account}
        return render(request, "workspaces/join.html", context)
    if account is None:
        member = invitations.accept_as_newcomer(
            invitation=invitation,
            name=request.POST.get("name", ""),
            password=request.POST.get("password", ""),
        )
        return _sign_in(request, member.user)
    if account != request.user:
        raise Forbidden(f"{invitation.email} already has an account. Sign in to it to accept.")
    switch_to(request, invitations.accept(invitation=invitation, user=account))
    return redirect("/")


@never_cache
def reset(request: HttpRequest, secret: str) -> HttpResponse:
    if request.method != "POST":
        context = {"email": links.find(Purpose.RESET, secret).email}
        return render(request, "workspaces/reset.html", context)
    user = passwords.reset_password(secret=secret, password=request.POST.get("password", ""))
    return _sign_in(request, user)


def forgot_password(request: HttpRequest) -> HttpResponse:
    is_sent = request.method == "POST" and settings.EMAIL_IS_CONFIGURED
    if is_sent:
        email = checked_email(request.POST.get("email", ""))
        if not ratelimit.consume(request, action="reset_password", key=email):
            raise TooMany("Too many reset links were asked for. Try again in an hour.")
        passwords.mail_reset_link(email)
    context = {"has_mail": settings.EMAIL_IS_CONFIGURED, "is_sent": is_sent}
    return render(request, "workspaces/forgot_password.html", context)


def _sign_in(request: HttpRequest, user: User, first_page: str = "/") -> HttpResponse:
    """Through allauth, so that a second factor is still asked for."""
    logout(request)
    response: HttpResponse = perform_login(request, user, redirect_url=first_page)
    return response
