from django.urls import path

from agent_gateway.tools.member import views

urlpatterns = [
    path("settings/connect", views.connect),
    path("settings/connect/<uuid:workspace_id>/hermes.zip", views.download_for_hermes),
]
