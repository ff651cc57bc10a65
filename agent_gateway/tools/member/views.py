"""Settings → Connect your AI tools."""

from io import BytesIO
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from artifactbridge.cli.mcp_clients import CLIENTS, TOKEN_VARIABLE, Connection, hermes_files
from artifactbridge.core.errors import NotFound
from artifactbridge.workspaces.models import Member, Scope
from artifactbridge.workspaces.pages import member_page
from artifactbridge.workspaces.tokens import create_token


def _key_name(client: str) -> str:
    return f"{CLIENTS[client].label} (Connect your AI tools)"


def _connection(member: Member, token: str | None = None) -> Connection:
    workspace_id = str(member.workspace_id)
    return Connection(base_url=settings.PUBLIC_URL, workspace_id=workspace_id, token=token)


def _with_new_key(request: HttpRequest, member: Member, client: str) -> Connection:
    """Each client has one key, which this replaces."""
    scopes = [Scope.READ] if request.POST.get("read_only") else [Scope.READ, Scope.WRITE]
    _, secret = create_token(member=member, name=_key_name(client), scopes=scopes, replace=True)
    return _connection(member, secret)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@member_page
def connect(request: HttpRequest, member: Member) -> HttpResponse:
    client = request.GET.get("client", "hermes")
    if client not in CLIENTS:
        raise NotFound("There are no instructions for this tool.")
    is_post = request.method == "POST"
    connection = _with_new_key(request, member, client) if is_post else _connection(member)
    key = member.api_tokens.filter(name=_key_name(client)).first()
    context = {
        "clients": CLIENTS,
        "chosen": client,
        "client": CLIENTS[client],
        "connection": connection,
        "snippet": CLIENTS[client].snippet(connection),
        "key": key,
        "is_read_only": key is not None and Scope.WRITE not in key.scopes,
        "variable": TOKEN_VARIABLE,
    }
    return render(request, "tools/connect.html", context)


@never_cache
@require_POST
@member_page
def download_for_hermes(request: HttpRequest, member: Member, workspace_id: UUID) -> HttpResponse:
    # A plain form sends no workspace header, and another tab may have switched workspace.
    if workspace_id != member.workspace_id:
        raise NotFound("You are not a member of this workspace.")
    content = BytesIO()
    with ZipFile(content, "w") as bundle:
        for name, text in hermes_files(_with_new_key(request, member, "hermes")).items():
            entry = ZipInfo(name, timezone.now().timetuple()[:6])
            # Unpacked, only its owner can read the key.
            entry.external_attr = 0o100600 << 16
            bundle.writestr(entry, text, ZIP_DEFLATED)
    headers = {"Content-Disposition": 'attachment; filename="artifactbridge-hermes.zip"'}
    return HttpResponse(content.getvalue(), content_type="application/zip", headers=headers)
