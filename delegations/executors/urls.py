from django.urls import path

from delegations.executors import api

api_patterns = [
    path("agents", api.Agents.as_view()),
    path("agents/<uuid:agent_id>", api.AgentDetail.as_view()),
    path("agents/<uuid:agent_id>/pause", api.Pause.as_view()),
    path("agents/<uuid:agent_id>/resume", api.Resume.as_view()),
    path("agents/<uuid:agent_id>/replace-key", api.ReplaceKey.as_view()),
    path("agents/<uuid:agent_id>/check", api.Check.as_view()),
    path("agents/<uuid:agent_id>/change-endpoint", api.ChangeEndpoint.as_view()),
    path("agents/<uuid:agent_id>/handshake", api.Handshake.as_view()),
    path("executors", api.Executors.as_view()),
    path("executors/<uuid:executor_id>", api.ExecutorDetail.as_view()),
    path("executors/<uuid:executor_id>/check", api.Check.as_view()),
    path("executors/<uuid:executor_id>/change-endpoint", api.ChangeEndpoint.as_view()),
    path("executors/<uuid:executor_id>/consent", api.Consent.as_view()),
]
