from django.urls import path

from rooms import api, views

urlpatterns = [
    path("images/<uuid:file_id>", views.show_file),
    path("files/<uuid:file_id>", views.show_file),
]

api_patterns = [
    path("rooms", api.Rooms.as_view()),
    path("rooms/<uuid:room_id>", api.RoomDetail.as_view()),
    path("rooms/<uuid:room_id>/close", api.CloseRoom.as_view()),
    path("rooms/<uuid:room_id>/reopen", api.ReopenRoom.as_view()),
    path("rooms/<uuid:room_id>/leave", api.LeaveRoom.as_view()),
    path("rooms/<uuid:room_id>/events", api.Events.as_view()),
    path("rooms/<uuid:room_id>/events/<uuid:event_id>/erase", api.EraseEvent.as_view()),
    path("rooms/<uuid:room_id>/images", api.Images.as_view()),
    path("files/<uuid:file_id>", api.FileContent.as_view()),
]
