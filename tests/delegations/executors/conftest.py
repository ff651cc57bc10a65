import pytest

from artifactbridge.workspaces.audiences import create_audience
from spaces.catalog.models import Space


@pytest.fixture
def make_space(admin):
    def make(name="Marketing", *, owner=admin, everyone=True):
        audience = create_audience(owner, everyone=everyone)
        return Space.objects.create(
            workspace=owner.workspace, owner=owner, audience=audience, name=name
        )

    return make


@pytest.fixture
def add(api, admin):
    """`add(peer)` posts an agent in this process, and returns the response."""

    def post(peer, **fields):
        body = {"name": "Hermes", "url": peer.url, "bearer_token": peer.token} | fields
        return api(admin).post("/api/v1/agents", body)

    return post
