from uuid import UUID

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.inbox import webhooks
from artifactbridge.inbox.models import State, WebhookDelivery
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import admin_page
from artifactbridge.workspaces.paging import page_of


@admin_page
def index(request: HttpRequest, admin: Member) -> HttpResponse:
    created = None
    if request.method == "POST":
        events = request.POST.get("events", "").replace(",", " ").split()
        created = webhooks.create_webhook(
            actor=admin, url=request.POST.get("url", ""), events=events
        )
    latest = WebhookDelivery.objects.filter(webhook=OuterRef("pk")).order_by("-created_at")[:1]
    rows = webhooks.webhooks_of(admin).annotate(last_state=Subquery(latest.values("state")))
    context = {"webhooks": rows.order_by("created_at"), "created": created}
    return render(request, "inbox/webhooks.html", context)


@admin_page
def log(request: HttpRequest, admin: Member, webhook_id: UUID) -> HttpResponse:
    webhook = webhooks.access_webhook(admin, webhook_id)
    page = page_of(request, webhook.deliveries.all())
    is_sending = any(row.state == State.PENDING and not row.outcome for row in page.rows)
    context = {"webhook": webhook, "page": page, "is_sending": is_sending}
    return render(request, "inbox/webhook.html", context)


@require_POST
@admin_page
def set_paused(request: HttpRequest, admin: Member, webhook_id: UUID) -> HttpResponse:
    webhooks.set_paused(actor=admin, webhook_id=webhook_id, is_paused="pause" in request.POST)
    return redirect("webhook-log", webhook_id)


@require_POST
@admin_page
def send_test(request: HttpRequest, admin: Member, webhook_id: UUID) -> HttpResponse:
    webhooks.send_test(actor=admin, webhook_id=webhook_id)
    return redirect("webhook-log", webhook_id)


@require_POST
@admin_page
def send_again(
    request: HttpRequest, admin: Member, webhook_id: UUID, delivery_id: UUID
) -> HttpResponse:
    webhooks.send_again(actor=admin, webhook_id=webhook_id, delivery_id=delivery_id)
    return redirect("webhook-log", webhook_id)


@require_POST
@admin_page
def delete(request: HttpRequest, admin: Member, webhook_id: UUID) -> HttpResponse:
    webhooks.delete_webhook(actor=admin, webhook_id=webhook_id)
    messages.success(request, "The webhook is deleted.")
    return redirect("settings-webhooks")
