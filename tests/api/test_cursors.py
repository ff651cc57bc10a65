"""Any cursor gives a page or a refusal that names it."""

import base64
import json
from contextlib import suppress
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_gateway.tools.member.base import Paged
from agent_gateway.tools.member.paging import page
from artifactbridge.core.errors import Invalid
from artifactbridge.workspaces.paging import page_of
from rooms.models import Room
from spaces.catalog.actions import create_space

SEEDED = settings(max_examples=60, derandomize=True, database=None, deadline=None)
EDGES = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2030-02-30T00:00:00Z"]
PIECES = st.sampled_from([*EDGES, "2030-01-01T00:00:00Z", "\0", "", "1", "-1", "9" * 30])
PIECES |= st.text(max_size=4)
INSIDES = st.one_of(
    st.dictionaries(st.sampled_from("por"), PIECES).map(urlencode),
    st.tuples(PIECES, st.uuids().map(str) | PIECES).map(json.dumps),
)
CURSORS = INSIDES.map(lambda text: base64.b64encode(text.encode()).decode()) | st.text(max_size=8)


@pytest.mark.parametrize("path", ["/rooms", "/members", "/spaces/{space}/context"])
def test_over_rest(api, member, room, path):
    client, space = api(member), create_space(owner=member, name="Kit")

    @SEEDED
    @given(CURSORS)
    def check(cursor):
        response = client.get(f"/api/v1{path.format(space=space.pk)}", {"cursor": cursor})
        assert response.status_code == 200 or "cursor" in response.json()["error"]["message"]

    check()


def test_on_pages_and_in_tools(room, rf):
    @SEEDED
    @given(CURSORS)
    def check(cursor):
        rooms = Room.objects.filter(pk=room.pk)
        with suppress(Invalid):
            assert page_of(rf.get("/", {"cursor": cursor}), rooms, "title").rows in ([], [room])
        with suppress(Invalid):
            assert page(rooms, "created_at", Paged(cursor=cursor))[0] in ([], [room])

    check()
