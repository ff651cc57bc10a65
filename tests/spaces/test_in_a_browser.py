import socket

import pytest
from playwright.sync_api import expect

from spaces.library.actions.documents import create_document, edit_document
from spaces.library.actions.proposals import propose_change
from spaces.library.models import Document


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_write_settle_a_conflict_and_accept_a_proposal(page_for, member, colleague):
    page = page_for(member)
    page.goto("/documents/new")
    page.get_by_label("Title").fill("Launch plan")
    page.get_by_label("Who can open it").select_option("workspace")
    page.get_by_label("Markdown").fill("Launch in **May**")
    expect(page.locator(".draft strong")).to_have_text("May")
    press(page, "Save")
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Markdown").fill("Launch in June")
    document = Document.objects.get(owner=member)
    edit_document(member=colleague, document_id=document.pk, base_version_id=None, content="July")
    press(page, "Save")
    expect(page.get_by_text("changed the same lines")).to_be_visible()
    page.forgive("409")
    assert "July\n=======\nLaunch in June" in page.get_by_label("Markdown").input_value()
    page.get_by_label("Markdown").fill("Launch in July")
    press(page, "Save")
    expect(page.locator("article")).to_have_text("Launch in July")

    propose_change(
        member=member, document_id=document.pk, content="Launch in August", agent_name="A"
    )
    page.reload()
    page.get_by_role("link", name="Review").click()
    expect(page.locator(".diff ins")).to_have_text("August")
    press(page, "Accept")
    expect(page.locator("article")).to_have_text("Launch in August")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "Launch plan.md"


def test_upload_a_skill_and_build_a_space(page_for, member):
    create_document(owner=member, title="Tone guide", content="")
    page = page_for(member)
    page.goto("/library")
    page.get_by_label("More").click()
    press(page, "Upload files")
    skill = b"\xef\xbb\xbf---\r\nname: Recap\r\ndescription: For recaps\r\n---\r\nSteps"
    file = {"name": "SKILL.md", "mimeType": "text/markdown", "buffer": skill}
    page.locator("[type=file]").set_input_files(file)
    press(page, "Upload")
    expect(page.locator("article")).to_have_text("Steps")
    page.get_by_label("More").click()
    page.get_by_role("link", name="Register as a skill").click()
    press(page, "Register")
    expect(page.get_by_text("registered at version 1")).to_be_visible()

    page.goto("/spaces")
    press(page, "New Space")
    page.get_by_label("Name", exact=True).fill("Marketing")
    press(page, "Create Space")
    press(page, "Add")
    page.locator("[name=skill_slugs]").check()
    page.get_by_label("Find by name").fill("tone")
    expect(page.locator("[name=document_ids]")).to_have_count(1)
    page.get_by_label("Tone guide").check()
    press(page, "Add selected")
    expect(page.get_by_text("reaches 1 document and 1 skill")).to_be_visible()
    press(page, "Remove Tone guide")
    expect(page.get_by_text("reaches 0 documents and 1 skill")).to_be_visible()


@pytest.mark.parametrize("view", ["", "/preview", "/edit"])
def test_html_runs_with_no_origin_and_no_network(page_for, member, view):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        html = f"""<p id=out></p><img src="{url}"><a href="{url}">Leave</a><script>
            fetch("{url}").catch(() => out.textContent = "ran in " + origin)</script>"""
        document = create_document(owner=member, title="Artifact", content=html, format="html")
        page = page_for(member)
        page.goto(document.get_absolute_url() + view)
        frame = page if view == "/preview" else page.frame_locator(".artifact")
        inner = frame.frame_locator("iframe")
        expect(inner.locator("#out")).to_have_text("ran in null")
        with page.expect_console_message(lambda entry: "frame-src" in entry.text):
            inner.get_by_text("Leave").click()
        listener.settimeout(0.2)
        with pytest.raises(TimeoutError):
            sent_to(listener)
    page.forgive(url[:-1])


def sent_to(listener):
    """The first request. A browser may open a spare connection on a click, and send nothing."""
    connection, _ = listener.accept()
    with connection:
        connection.settimeout(0.2)
        return connection.recv(100)
