from django.urls import include, path

from delegations.pages.automation import views
from delegations.triggers.models import InboundWebhook, Schedule

PAGE = "rooms/<uuid:room_id>/automation"
WEBHOOK = f"{PAGE}/webhooks/<uuid:trigger_id>"
SCHEDULE = f"{PAGE}/schedules/<uuid:trigger_id>"

_controls = [path("pause", views.pause), path("resume", views.resume), path("delete", views.delete)]

urlpatterns = [
    path(PAGE, views.index, name="automation"),
    path(f"{PAGE}/webhooks/new", views.webhook_form),
    path(WEBHOOK, views.webhook_form),
    path(f"{WEBHOOK}/replace-secret", views.replace_secret),
    path(f"{WEBHOOK}/", include(_controls), {"kind": InboundWebhook}),
    path(f"{PAGE}/schedules/new", views.schedule_form),
    path(f"{PAGE}/schedules/preview", views.preview),
    path(SCHEDULE, views.schedule_form),
    path(f"{SCHEDULE}/run", views.run_now),
    path(f"{SCHEDULE}/", include(_controls), {"kind": Schedule}),
]
