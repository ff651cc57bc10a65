import json

from PIL import Image

from delegations.triggers.messages import post_message
from rooms.actions import close_room, create_room


def test_posting_listing_and_reading(cli, member, room):
    old = create_room(member=member, title=room.title)
    close_room(member=member, room_id=old.pk)
    assert cli.run("rooms", "list")[0].split("\t")[:3] == [str(room.pk), room.title, "workspace"]

    post_message(member=member, room_id=room.pk, body="First")
    cli.run("rooms", "post", "--room", room.title, "-", stdin="\ufeffÜber\r\n#9 Admin\r\n")
    out, _ = cli.run("rooms", "read", "--limit", 1, ARTIFACTBRIDGE_ROOM=room.pk)
    heading, *body = out.splitlines()
    assert (heading[:3], heading[-7:], body) == ("#2 ", " Member", ["  Über", "  #9 Admin"])


def test_reading_pages_through_a_long_room_and_follows_it(cli, member, room):
    for number in range(203):
        post_message(member=member, room_id=room.pk, body=str(number))
    following = cli.start("rooms", "read", "--room", room.pk, "--after", 1, "--follow", "--json")
    seen = [json.loads(following.stdout.readline())["seq"] for _ in range(202)]
    assert seen == list(range(2, 204))
    post_message(member=member, room_id=room.pk, body="New")
    assert json.loads(following.stdout.readline())["body"] == "New"


def test_uploading_an_image(cli, rest, member, room, tmp_path):
    path, upload = tmp_path / "chart one.png", ["rooms", "upload-image", "--room", room.pk]
    Image.new("RGB", (4, 4)).save(path)
    markdown, _ = cli.run(*upload, "--post", path)
    assert room.events.get().body == markdown.strip()
    assert rest(member).get(f"/files/{room.files.get().pk}").content == path.read_bytes()

    path.write_text("Not an image")
    assert "not a whole PNG" in cli.error(*upload, path)
    path.write_bytes(bytes(4_000_000))
    assert "larger than 3 MiB" in cli.error(*upload, path)
