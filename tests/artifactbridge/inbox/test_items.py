from uuid import uuid4

from artifactbridge.inbox import actions, webhooks
from artifactbridge.workspaces.audiences import create_audience


def test_the_hot_path_costs_few_queries(member, colleague, django_assert_num_queries):
    audience = create_audience(member, everyone=True)
    with django_assert_num_queries(2):
        actions.notify(
            member_ids=[member.pk, colleague.pk],
            kind="result",
            title="Done",
            url="/",
            subject="task:1",
            audience=audience,
        )
    with django_assert_num_queries(1):
        actions.resolve("task:1")
    with django_assert_num_queries(2):
        actions.erase(uuid4())
    with django_assert_num_queries(1):
        webhooks.emit(
            workspace_id=member.workspace_id, type="task.answered", data={}, audience=audience
        )
