from django.urls import path

from spaces.catalog import api

api_patterns = [
    path("spaces", api.Spaces.as_view()),
    path("spaces/<uuid:space_id>", api.SpaceDetail.as_view()),
    path("spaces/<uuid:space_id>/context", api.SpaceContext.as_view()),
    path("skills", api.Skills.as_view()),
    path("skills/<slug:slug>", api.SkillDetail.as_view()),
]
