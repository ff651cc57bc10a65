from django.urls import include, path

from artifactbridge.inbox import api
from artifactbridge.inbox.views import endpoints, items, notifications

_channel = [
    path("kinds", notifications.choose_kinds, name="channel-kinds"),
    path("test", notifications.send_test, name="channel-test"),
    path("remove", notifications.remove, name="channel-remove"),
]
_webhook = [
    path("paused", endpoints.set_paused, name="webhook-paused"),
    path("test", endpoints.send_test, name="webhook-test"),
    path("delete", endpoints.delete, name="webhook-delete"),
    path("deliveries/<uuid:delivery_id>/send", endpoints.send_again, name="webhook-send-again"),
]

urlpatterns = [
    path("inbox", items.inbox, name="inbox"),
    path("inbox/done", items.dismiss_all, name="inbox-dismiss-all"),
    path("inbox/<uuid:item_id>", items.open_item, name="inbox-open"),
    path("inbox/<uuid:item_id>/done", items.dismiss, name="inbox-dismiss"),
    path("settings/notifications", notifications.notifications, name="settings-notifications"),
    path("settings/notifications/<uuid:channel_id>/", include(_channel)),
    path("settings/webhooks", endpoints.index, name="settings-webhooks"),
    path("settings/webhooks/<uuid:webhook_id>", endpoints.log, name="webhook-log"),
    path("settings/webhooks/<uuid:webhook_id>/", include(_webhook)),
]

api_patterns = [
    path("inbox", api.Inbox.as_view()),
    path("inbox/<uuid:item_id>", api.OneItem.as_view()),
    path("webhooks", api.Webhooks.as_view()),
    path("webhooks/<uuid:webhook_id>", api.OneWebhook.as_view()),
    path("webhooks/<uuid:webhook_id>/test", api.WebhookTest.as_view()),
    path("webhooks/<uuid:webhook_id>/deliveries", api.WebhookDeliveries.as_view()),
]
