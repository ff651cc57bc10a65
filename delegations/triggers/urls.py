from django.urls import path

from delegations.triggers import api, views
from delegations.triggers import automation_api as automation

ROOM = "rooms/<uuid:room_id>"
WEBHOOK = f"{ROOM}/webhooks/<uuid:trigger_id>"
SCHEDULE = f"{ROOM}/schedules/<uuid:trigger_id>"

urlpatterns = [path("api/hooks/<uuid:webhook_id>", views.deliver)]

api_patterns = [
    path(f"{ROOM}/messages", api.Messages.as_view()),
    path(f"{ROOM}/webhooks", automation.Webhooks.as_view()),
    path(WEBHOOK, automation.OneWebhook.as_view()),
    path(f"{WEBHOOK}/pause", automation.PauseWebhook.as_view()),
    path(f"{WEBHOOK}/resume", automation.ResumeWebhook.as_view()),
    path(f"{WEBHOOK}/replace-secret", automation.ReplaceSecret.as_view()),
    path(f"{ROOM}/schedules", automation.Schedules.as_view()),
    path(SCHEDULE, automation.OneSchedule.as_view()),
    path(f"{SCHEDULE}/pause", automation.PauseSchedule.as_view()),
    path(f"{SCHEDULE}/resume", automation.ResumeSchedule.as_view()),
    path(f"{SCHEDULE}/run", automation.RunSchedule.as_view()),
]
