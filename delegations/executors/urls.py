from django.urls import path

from delegations.executors import api

api_patterns = [path("agents", api.Agents.as_view())]
