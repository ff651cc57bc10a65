from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from artifactbridge.workspaces.models import Scope
from artifactbridge.workspaces.rest import ApiView
from delegations.executors import actions, doctor


class NewAgentSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=100)
    url = serializers.CharField(max_length=500)
    bearer_token = serializers.CharField(max_length=2000)
    max_concurrency = serializers.IntegerField(min_value=1, max_value=10_000, default=4)
    requests_per_minute = serializers.IntegerField(min_value=1, max_value=10**9, required=False)


class Agents(ApiView):
    serializer_class = NewAgentSerializer
    write_scope = Scope.ADMIN
    replays_posts = False

    def post(self, request: Request) -> Response:
        body = self.parse(NewAgentSerializer)
        connection = doctor.examine(body.pop("url"), body.pop("bearer_token"))

        def write() -> dict[str, Any]:
            agent, credential = actions.add_dedicated_agent(
                member=self.member, connection=connection, **body
            )
            return {"id": agent.pk, "name": agent.name, "credential": credential}

        return Response(self.once(write), 201)
