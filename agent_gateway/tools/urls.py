from django.urls import path

from agent_gateway.tools.member import urls as member
from agent_gateway.tools.task import images

urlpatterns = [
    *member.urlpatterns,
    path(f"{images.PATH}/<uuid:delegation_id>/<uuid:file_id>/<signature>", images.show_image),
]
