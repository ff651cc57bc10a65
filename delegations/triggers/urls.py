from django.urls import path

from delegations.triggers import api

api_patterns = [path("rooms/<uuid:room_id>/messages", api.Messages.as_view())]
