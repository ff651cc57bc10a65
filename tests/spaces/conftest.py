import pytest


class Caller:
    """REST as one member. Each call asserts its status and returns the JSON."""

    def __init__(self, client):
        self.client = client

    def call(self, method, path, body, status):
        response = getattr(self.client, method)(f"/api/v1{path}", body)
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    def get(self, path, status=200, **query):
        return self.call("get", path, query, status)

    def post(self, path, status=201, **body):
        return self.call("post", path, body, status)

    def patch(self, path, status=200, **body):
        return self.call("patch", path, body, status)

    def delete(self, path, status=204):
        return self.call("delete", path, None, status)

    def write(self, title="Plan", content="text", **more):
        return self.post("/documents", title=title, content=content, **more)

    def titles(self, path="/documents", **query):
        return [row["title"] for row in self.get(path, **query)["results"]]


@pytest.fixture
def acting_as(api):
    return lambda member: Caller(api(member))


@pytest.fixture
def me(acting_as, member):
    return acting_as(member)


@pytest.fixture
def them(acting_as, colleague):
    return acting_as(colleague)
