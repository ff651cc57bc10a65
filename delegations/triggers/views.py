from dataclasses import asdict
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from artifactbridge.core.errors import Refusal
from delegations.triggers import webhooks
from delegations.triggers.payloads import read_payload


@csrf_exempt
def deliver(request: HttpRequest, webhook_id: UUID) -> HttpResponse:
    if request.method != "POST":
        refusal = Refusal("Send a delivery with POST.", code="method_not_allowed")
        return JsonResponse(refusal.body(), status=405, headers={"Allow": "POST"})
    # Never in the path, which is logged. Many senders can set nothing but the address.
    secret = (
        request.GET.get("secret")
        or request.headers.get("X-Gitlab-Token")
        or request.headers.get("Authorization", "").rpartition(" ")[2]
    ).strip()
    webhook = webhooks.authenticate(webhook_id, secret)
    received = webhooks.receive(webhook, secret, read_payload(request))
    return JsonResponse(asdict(received))
