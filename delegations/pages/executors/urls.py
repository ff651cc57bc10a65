from django.urls import include, path

from delegations.pages.executors import agents, api, settings

_agent = [
    path("edit", agents.edit),
    path("pause", agents.pause),
    path("resume", agents.resume),
    path("handshake", agents.handshake),
    path("replace-key", settings.replace_key),
    path("remove", agents.remove),
]
_executor = [
    path("check", settings.check),
    path("endpoint", settings.change_endpoint),
    path("edit", settings.edit_runner),
    path("consent", settings.consent),
    path("withdraw", settings.withdraw_consent),
    path("remove", settings.remove_runner),
]

urlpatterns = [
    path("agents", agents.agent_list, name="agents"),
    path("agents/new", agents.create_pooled),
    path("agents/conversations/<uuid:task_id>", agents.conversation),
    path("agents/<uuid:agent_id>", agents.agent_page, name="agent"),
    path("agents/<uuid:agent_id>/", include(_agent)),
    path("settings/executors", settings.executor_list, name="executors"),
    path("settings/executors/new", settings.add_agent),
    path("settings/executors/runners", settings.add_runner),
    path("settings/executors/tasks/<uuid:task_id>/cancel", settings.cancel_task),
    path("settings/executors/tasks/<uuid:task_id>/release", settings.release_slot),
    path("settings/executors/<uuid:executor_id>", settings.executor_page, name="executor"),
    path("settings/executors/<uuid:executor_id>/", include(_executor)),
]

api_patterns = [
    path("executors/<uuid:executor_id>/status", api.ExecutorStatus.as_view()),
    path("fleet/peers", api.FleetPeers.as_view()),
    path("fleet/conversations", api.FleetConversations.as_view()),
    path("fleet/conversations/<str:context_id>", api.FleetConversation.as_view()),
]
