from django.urls import include, path

from delegations.pages import shell
from delegations.pages.executors import urls as executors
from delegations.pages.room import composer, events, manage
from delegations.pages.room import views as room
from delegations.pages.search.views import jump
from delegations.pages.task import views as task
from delegations.pages.task.overview import overview

_room = [
    path("events", room.history),
    path("queue", room.queue),
    path("read", room.mark_read),
    path("messages", composer.send),
    path("preview", composer.preview),
    path("mentions", composer.mentions),
    path("choices/<str:kind>", composer.choices),
    path("images", composer.upload_image),
    path("events/<uuid:event_id>/erase", events.erase),
    path("events/<uuid:event_id>/download", events.download),
    path("events/<uuid:event_id>/save", events.save),
    path("settings", manage.settings),
    path("rename", manage.rename),
    path("share", manage.share),
    path("space", manage.set_space),
    path("leave", manage.leave),
    path("close", manage.close),
    path("reopen", manage.reopen),
]
_task = [
    path("steps", task.steps),
    path("cancel", task.cancel),
    path("reconcile", task.reconcile),
    path("release", task.release),
    path("send-again", task.send_again),
    path("answer", task.answer),
    path("follow-up", task.follow_up),
]

urlpatterns = [
    path("", shell.home, name="home"),
    path("rail", shell.rail),
    path("jump", jump),
    path("rooms", manage.room_list, name="rooms"),
    path("rooms/<uuid:room_id>", room.show, name="room"),
    path("rooms/<uuid:room_id>/", include(_room)),
    path("", include("delegations.pages.automation.urls")),
    path("tasks", task.task_list, name="tasks"),
    path("tasks/overview", overview, name="task-overview"),
    path("tasks/<uuid:task_id>", task.details, name="task"),
    path("tasks/<uuid:task_id>/", include(_task)),
    *executors.urlpatterns,
]

api_patterns = [*executors.api_patterns]
