import csv
import io
import json

import pytest
from django.utils import timezone

from artifactbridge.workspaces import audit, exports
from artifactbridge.workspaces.models import AuditEntry


def download(browser, path):
    return b"".join(browser.get(path).streaming_content).decode("utf-8-sig")


@pytest.mark.parametrize("name", ['=SUM(1,"2")', "+1", "-1", "@a", "＝1"])
def test_cells_stay_text(admin, make_member, signed_in, name):
    actor = make_member(name)
    audit.record(actor, "agent.renamed", name='a,"b"\n=c é')
    browser = signed_in(admin)

    [row] = csv.DictReader(io.StringIO(download(browser, "/settings/audit.csv?action=agent")))
    [entry] = json.loads(download(browser, "/settings/audit.json?action=agent"))

    assert (row["actor_name"], entry["actor_name"]) == (f"'{name}", name)
    assert json.loads(row["data"]) == entry["data"] == {"name": 'a,"b"\n=c é'}


def test_an_export_holds_each_entry_of_this_workspace_once(admin, outsider, signed_in, monkeypatch):
    monkeypatch.setattr(exports, "BATCH", 2)
    for number in range(5):
        audit.record(admin, "agent.paused", number=number)
        audit.record(outsider, "agent.paused", number=number)
    AuditEntry.objects.filter(data__number__lt=3).update(created_at=timezone.now())

    entries = json.loads(download(signed_in(admin), "/settings/audit.json?action=agent"))

    assert sorted(entry["data"]["number"] for entry in entries) == [0, 1, 2, 3, 4]
    assert json.loads(download(signed_in(admin), "/settings/audit.json?action=none")) == []


def test_the_log_is_filtered_and_flat(admin, member, signed_in, api, django_assert_max_num_queries):
    for _ in range(60):
        audit.record(member, "agent.renamed", name="<script>")
    browser = signed_in(admin)
    with django_assert_max_num_queries(12):
        page = browser.get(f"/settings/audit?actor_id={member.pk}")

    assert (len(page.context["page"].rows), "<script>" in page.text) == (50, False)
    for bad in ("actor_id=x", "action=%00", "cursor=cD14"):
        assert browser.get(f"/settings/audit?{bad}").status_code == 400
    listed = api(admin).get("/api/v1/audit-log?action=member").json()
    assert [(entry["action"], entry["actor"]) for entry in listed["results"]] == [
        ("member.added", None)
    ] * 2
    assert api(admin, ["read"]).get("/api/v1/audit-log").status_code == 403
