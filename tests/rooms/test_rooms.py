import base64
from io import BytesIO

import pytest
from PIL import Image

from artifactbridge.inbox.models import Item
from rooms import actions
from rooms.access import rooms_with_read_marks

ROOMS = "/api/v1/rooms"


def say(client, room, body):
    return client.post(f"{ROOMS}/{room.pk}/messages", {"body": body})


@pytest.fixture
def private(member, colleague):
    return actions.create_room(member=member, title="Ours", private=True, member_ids=[colleague.pk])


@pytest.fixture
def image(api, member, private):
    content = BytesIO()
    Image.new("RGB", (4, 4)).save(content, "PNG")
    wrapped = "data:image/png;base64," + base64.encodebytes(content.getvalue()).decode()
    return api(member).post(f"{ROOMS}/{private.pk}/images", {"data_base64": wrapped}).json()


def test_a_new_room_is_open_to_the_workspace(api, member, colleague, settings):
    created = api(member).post(ROOMS, {"title": "  Launch \n plan "}).json()
    assert (created["title"], created["visibility"]) == ("Launch plan", "workspace")
    assert created["url"] == f"{settings.PUBLIC_URL}/rooms/{created['id']}"
    assert api(colleague).get(ROOMS).json() == {"results": [created], "next": None}


def test_a_private_room_is_missing_for_everyone_else_admins_included(api, private, admin, image):
    missing = api(admin).get(f"{ROOMS}/{admin.pk}")
    for response in [
        api(admin).get(f"{ROOMS}/{private.pk}"),
        api(admin).get(f"{ROOMS}/{private.pk}/events"),
        api(admin).post(f"{ROOMS}/{private.pk}/close"),
        say(api(admin), private, "Hello"),
    ]:
        assert (response.status_code, response.json()) == (404, missing.json())
    assert api(admin).get(f"/api/v1/files/{image['id']}").status_code == 404


def test_events_page_oldest_first_without_gaps(api, member, room):
    client = api(member)
    for number in range(5):
        say(client, room, f"Line {number}\r\n")
    pages, url = [], f"{ROOMS}/{room.pk}/events?after=1&limit=2"
    while url:
        page = client.get(url).json()
        pages.append([(event["seq"], event["body"]) for event in page["results"]])
        url = page["next"]
    assert pages == [[(2, "Line 1"), (3, "Line 2")], [(4, "Line 3"), (5, "Line 4")]]


@pytest.mark.parametrize(
    ("body", "cause"), [(" ", "blank"), ("a\0", "Null"), ("x" * 20_001, "20000")], ids=len
)
def test_a_bad_message_is_refused_with_its_cause(api, member, room, body, cause):
    assert cause in say(api(member), room, body).json()["error"]["message"]
    assert room.events.count() == 0


def test_a_closed_room_is_readable_and_takes_nothing_new(api, member, colleague, room):
    assert api(colleague).post(f"{ROOMS}/{room.pk}/close").status_code == 403
    api(member).post(f"{ROOMS}/{room.pk}/close")
    assert say(api(member), room, "Hello").json()["error"]["code"] == "room_closed"
    assert api(colleague).get(f"{ROOMS}/{room.pk}").json()["closed"] is True
    api(member).post(f"{ROOMS}/{room.pk}/reopen")
    assert say(api(member), room, "Hello").status_code == 201


def test_an_owner_who_leaves_hands_the_room_on(api, member, colleague, private):
    assert api(member).post(f"{ROOMS}/{private.pk}/leave").status_code == 204
    assert api(member).get(f"{ROOMS}/{private.pk}").status_code == 404
    assert api(colleague).get(f"{ROOMS}/{private.pk}").json()["owner_id"] == str(colleague.pk)
    assert api(colleague).post(f"{ROOMS}/{private.pk}/leave").status_code == 409


def test_only_members_of_the_workspace_can_be_invited(api, member, private, outsider):
    refused = api(member).patch(f"{ROOMS}/{private.pk}", {"member_ids": [outsider.pk]})
    assert refused.status_code == 400
    assert private.audience.grants.count() == 2


def test_erasing_clears_the_text_its_image_and_its_copies(api, member, colleague, private, image):
    client, body = api(member), {"body": f"@Colleague hunter2 {image['markdown']}"}
    path = f"{ROOMS}/{private.pk}/messages"
    event = client.post(path, body, HTTP_IDEMPOTENCY_KEY="k").json()["event"]
    erase = f"{ROOMS}/{private.pk}/events/{event['id']}/erase"
    assert api(colleague).post(erase).status_code == 403

    assert client.post(erase).json()["body"] == ""

    assert Item.objects.get().body == ""
    assert "hunter2" not in client.post(path, body, HTTP_IDEMPOTENCY_KEY="k").content.decode()
    assert client.get(f"/api/v1/files/{image['id']}").status_code == 404


def test_erasing_a_quote_of_someone_elses_image_leaves_it(api, member, colleague, private, image):
    say(api(member), private, image["markdown"])
    quote = say(api(colleague), private, image["markdown"]).json()["event"]
    api(colleague).post(f"{ROOMS}/{private.pk}/events/{quote['id']}/erase")
    assert api(member).get(f"/api/v1/files/{image['id']}").status_code == 200


def test_a_read_mark_only_moves_forward(api, member, room):
    for _ in range(3):
        say(api(member), room, "Hello")
    for seq, expected in [(2, 2), (1, 2), (99, 3)]:
        actions.mark_read(member=member, room_id=room.pk, seq=seq)
        assert rooms_with_read_marks(member).get().read_seq == expected
