"""REST: the Inbox and the workspace's webhooks."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.core.links import public_url
from artifactbridge.inbox import actions, webhooks
from artifactbridge.inbox.access import open_items
from artifactbridge.inbox.models import Item, Webhook, WebhookDelivery
from artifactbridge.workspaces.models import Scope
from artifactbridge.workspaces.rest import ApiListView, ApiView


class InboxItemSerializer(serializers.ModelSerializer[Item]):
    url = serializers.SerializerMethodField()

    class Meta:
        model = Item
        fields = ["id", "kind", "subject", "title", "body", "url", "created_at"]

    def get_url(self, item: Item) -> str:
        return public_url(item.url)


class WebhookSerializer(serializers.ModelSerializer[Webhook]):
    events = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Webhook
        fields = ["id", "host", "events", "is_active", "created_at"]


class NewWebhook(serializers.Serializer[Any]):
    url = serializers.CharField(max_length=2000)
    events = serializers.ListField(child=serializers.CharField(), required=False)


class CreatedWebhook(WebhookSerializer):
    secret = serializers.CharField(allow_null=True, help_text="Shown once; null in a replay.")

    class Meta(WebhookSerializer.Meta):
        fields = [*WebhookSerializer.Meta.fields, "secret"]


class WebhookChange(serializers.Serializer[Any]):
    is_active = serializers.BooleanField()


class WebhookDeliverySerializer(serializers.ModelSerializer[WebhookDelivery]):
    data = serializers.SerializerMethodField(  # type: ignore[assignment]
        help_text="Empty once its subject is private."
    )

    class Meta:
        model = WebhookDelivery
        fields = ["id", "type", "data", "state", "attempts", "outcome", "due_at", "created_at"]

    def get_data(self, delivery: WebhookDelivery) -> dict[str, Any]:
        return {} if delivery.has_become_private else dict(delivery.data)


class Inbox(ApiListView):
    """What needs this member, newest first."""

    serializer_class = InboxItemSerializer
    queryset = Item.objects.none()

    def get_queryset(self) -> QuerySet[Item]:
        return open_items(self.member)


class OneItem(ApiView):
    """Marks an item as done, for this member only."""

    serializer_class = InboxItemSerializer

    def delete(self, request: Request, item_id: UUID) -> Response:
        actions.dismiss(member=self.member, item_id=item_id)
        return Response(status=204)


class WebhookView(ApiView):
    read_scope = write_scope = Scope.ADMIN


class Webhooks(WebhookView, ApiListView):
    serializer_class = WebhookSerializer
    queryset = Webhook.objects.none()
    replays_posts = False

    def get_queryset(self) -> QuerySet[Webhook]:
        return webhooks.webhooks_of(self.member)

    @extend_schema(request=NewWebhook, responses={201: CreatedWebhook})
    def post(self, request: Request) -> Response:
        secret = None

        def write() -> dict[str, Any]:
            nonlocal secret
            webhook = webhooks.create_webhook(actor=self.member, **self.parse(NewWebhook))
            secret = webhook.secret
            return dict(WebhookSerializer(webhook).data)

        # The secret stays out of the stored answer.
        return Response(self.once(write) | {"secret": secret}, status=201)


class OneWebhook(WebhookView):
    serializer_class = WebhookSerializer

    def get(self, request: Request, webhook_id: UUID) -> Response:
        return Response(WebhookSerializer(webhooks.access_webhook(self.member, webhook_id)).data)

    @extend_schema(request=WebhookChange)
    def patch(self, request: Request, webhook_id: UUID) -> Response:
        is_paused = not self.parse(WebhookChange)["is_active"]
        webhook = webhooks.set_paused(actor=self.member, webhook_id=webhook_id, is_paused=is_paused)
        return Response(WebhookSerializer(webhook).data)

    def delete(self, request: Request, webhook_id: UUID) -> Response:
        webhooks.delete_webhook(actor=self.member, webhook_id=webhook_id)
        return Response(status=204)


class WebhookTest(WebhookView):
    """Queues a `webhook.test` event."""

    @extend_schema(request=None, responses={201: WebhookDeliverySerializer})
    def post(self, request: Request, webhook_id: UUID) -> Response:
        delivery = webhooks.send_test(actor=self.member, webhook_id=webhook_id)
        return Response(WebhookDeliverySerializer(delivery).data, status=201)


class WebhookDeliveries(WebhookView, ApiListView):
    serializer_class = WebhookDeliverySerializer
    queryset = WebhookDelivery.objects.none()

    def get_queryset(self) -> QuerySet[WebhookDelivery]:
        webhook = webhooks.access_webhook(self.member, self.kwargs["webhook_id"])
        return webhook.deliveries.select_related("audience")
