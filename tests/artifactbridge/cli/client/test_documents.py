import pytest

from spaces.library.actions.documents import edit_document
from spaces.library.models import Document


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "handbook"
    (root / "team notes").mkdir(parents=True)
    (root / "intro.md").write_text("# Welcome\n\nHello")
    (root / "team notes" / "Cafe\u0301.MD").write_bytes("\ufeffÜber\r\nuns".encode())
    return root


@pytest.fixture
def push(cli, folder):
    def outcomes(*options, code=0):
        results = cli.json("documents", "push", folder, *options, code=code)
        return [result["outcome"] for result in results]

    return outcomes


@pytest.fixture
def document(member):
    return lambda path="intro.md": Document.objects.get(
        owner=member, external_id=f"handbook/{path}"
    )


def test_pushing_again_sends_only_what_changed(cli, push, folder, document, member, token_for):
    (folder / ".hidden.md").write_text("No")
    (folder.parent / "outside.md").write_text("No")
    (folder / "link.md").symlink_to(folder.parent / "outside.md")
    assert push() == ["created", "created"]
    nested = document("team notes/Café.MD")
    assert (nested.title, nested.current.content) == ("Café", "Über\nuns")
    assert (nested.folder.name, nested.folder.parent) == ("team notes", document().folder)
    assert (document().title, document().audience.visibility) == ("Welcome", "private")

    # With a token that cannot write, any upload would be refused.
    out, _ = cli.run("documents", "push", folder, ARTIFACTBRIDGE_TOKEN=token_for(member, ["read"]))
    assert out == "2 unchanged\n"

    (folder / "intro.md").write_text("# Welcome\n\nHello again")
    assert push("--dry-run") == push() == ["updated", "unchanged"]
    assert document().versions.count() == 2


def test_an_edit_in_the_library_is_never_replaced_silently(push, folder, document, member):
    push()
    edit_document(member=member, document_id=document().pk, base_version_id=None, content="Ours")
    assert push() == ["unchanged", "unchanged"]
    (folder / "intro.md").write_text("Theirs")
    assert push(code=1) == ["failed", "unchanged"]
    assert document().current.content == "Ours"
    push("--overwrite")
    assert document().current.content == "Theirs"


def test_a_bad_file_does_not_stop_the_rest(cli, folder, document):
    (folder / "a.md").write_text("Wide", encoding="utf-16")
    (folder / "b.md").write_text("x" * 2_000_000)
    out, err = cli.run("documents", "push", folder, code=1)
    assert out.endswith("2 failed, 2 created\n")
    assert "a.md is not UTF-8" in err
    assert "b.md: It is larger" in err


def test_synced_copies_follow_their_files(cli, folder, document):
    source = "https://example.com/docs/"
    watching = cli.start("documents", "push", folder, "--source-url", source, "--prune", "--watch")

    def reported(line):
        return f"{line}\n" in watching.stdout

    assert reported("2 created")
    assert document("team notes/Café.MD").source_url == f"{source}team%20notes/Caf%C3%A9.MD"
    (folder / "intro.md").unlink()
    assert reported("archived intro.md")
    assert document().archived_at
    (folder / "intro.md").write_text("Back")
    assert reported("updated  intro.md")
    assert (document().archived_at, document().current.content) == (None, "Back")
