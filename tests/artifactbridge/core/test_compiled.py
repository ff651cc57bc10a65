from django.db.models import CharField

from artifactbridge.core.compiled import Compiled, Param, Params
from artifactbridge.workspaces.models import Member


def test_a_compiled_query_gives_what_the_orm_gives_and_sees_later_rows(make_member, workspace):
    def named(workspace_id, name):
        members = Member.objects.filter(workspace=workspace_id, user__name=name)
        return members.order_by("created_at").values_list("id", "created_at", "is_admin")

    query = Compiled(lambda: named(Param("workspace"), Param("name", CharField())))
    assert query.rows(workspace=workspace.pk, name="Twin") == []
    for name in ["Twin", "Other", "Twin"]:
        make_member(name)

    rows = query.rows(workspace=workspace.pk, name="Twin")
    assert [tuple(row) for row in rows] == list(named(workspace.pk, "Twin"))
    assert len(rows) == 2
    assert query.rows(workspace=workspace.pk, name="Twin", limit=1) == rows[:1]


def test_a_list_of_any_texts_is_one_parameter(make_member):
    names = ["plain", 'a "quote", {brace} and \\', "NULL", "发布"]
    for name in [*names, "left out"]:
        make_member(name)
    query = Compiled(
        lambda: Member.objects.filter(user__name__in=Params("names")).values_list("user__name")
    )
    assert {name for (name,) in query.rows(names=names)} == set(names)
    assert query.rows(names=[]) == []
