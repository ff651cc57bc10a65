from django.urls import path

from spaces.catalog import api, skill_views, views

urlpatterns = [
    path("spaces", views.listing),
    path("spaces/<uuid:space_id>", views.show),
    path("spaces/<uuid:space_id>/choices", views.choices),
    path("spaces/<uuid:space_id>/change", views.change),
    path("spaces/<uuid:space_id>/remove", views.remove),
    path("spaces/<uuid:space_id>/share", views.set_sharing),
    path("spaces/<uuid:space_id>/delete", views.delete),
    path("skills", skill_views.listing),
    path("skills/new", skill_views.new),
    path("skills/choices", skill_views.choices),
    path("skills/<uuid:skill_id>", skill_views.show),
    path("skills/<uuid:skill_id>/change", skill_views.change),
    path("skills/<uuid:skill_id>/unregister", skill_views.unregister),
]

api_patterns = [
    path("spaces", api.Spaces.as_view()),
    path("spaces/<uuid:space_id>", api.SpaceDetail.as_view()),
    path("spaces/<uuid:space_id>/context", api.SpaceContext.as_view()),
    path("skills", api.Skills.as_view()),
    path("skills/<slug:slug>", api.SkillDetail.as_view()),
]
