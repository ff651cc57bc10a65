"""The base of every signed-in page: who is looking, and in which workspace."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render

from artifactbridge.core.errors import Forbidden, NotFound
from artifactbridge.workspaces.access import current_members, require_admin
from artifactbridge.workspaces.models import Member

Page = Callable[Concatenate[HttpRequest, Member, ...], HttpResponseBase]
View = Callable[..., HttpResponseBase]
CURRENT_MEMBER = "member_id"
WORKSPACE_PIN = "X-ArtifactBridge-Workspace"


def switch_to(request: HttpRequest, member: Member) -> None:
    request.session[CURRENT_MEMBER] = str(member.pk)


def member_page(page: Page) -> View:
    """Calls `page(request, member, …)`. Templates get `request.member` and `.memberships`.

    A link into another of the person's workspaces switches to that workspace.
    """

    @wraps(page)
    def view(request: HttpRequest, /, **kwargs: Any) -> HttpResponseBase:
        memberships = list(current_members().filter(user=request.user.pk).order_by("created_at"))
        current = request.session.get(CURRENT_MEMBER)
        if pin := request.headers.get(WORKSPACE_PIN):
            # An open page keeps acting in its own workspace after another tab has switched.
            current = next((str(m.pk) for m in memberships if str(m.workspace_id) == pin), None)
            if current is None:
                raise Forbidden("You are no longer a member of this workspace.")
        if not memberships:
            return render(request, "workspaces/no_workspace.html", status=403)
        first, *others = sorted(memberships, key=lambda member: str(member.pk) != current)

        def show(member: Member) -> HttpResponseBase:
            vars(request).update(member=member, memberships=memberships)
            response = page(request, member, **kwargs)
            # A CDN keeps a .csv or a .zip unless told not to, and a POST may show a secret once.
            caching = "no-store" if request.method == "POST" else "private, no-cache"
            response.headers.setdefault("Cache-Control", caching)
            return response

        try:
            return show(first)
        except NotFound:
            # Only an address that names an object can belong to another workspace.
            for member in others if kwargs else []:
                try:
                    response = show(member)
                except NotFound:
                    continue
                if request.headers.get("Sec-Fetch-Dest", "document") == "document":
                    switch_to(request, member)
                return response
            vars(request)["member"] = first
            raise

    return login_required(view)


def admin_page(page: Page) -> View:
    @wraps(page)
    def checked(request: HttpRequest, member: Member, /, **kwargs: Any) -> HttpResponseBase:
        require_admin(member)
        return page(request, member, **kwargs)

    return member_page(checked)
