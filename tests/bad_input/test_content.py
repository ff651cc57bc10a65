"""Images, Markdown and diffs that are small to send and costly to handle."""

import base64
import struct
import zlib
from io import BytesIO

import pytest
from PIL import Image


def png(width, height, extra=()):
    """Its pixels stop after a few bytes, so only a check of the header can judge its size."""
    header = struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    chunks = [b"IHDR" + header, *extra, b"IDAT" + zlib.compress(bytes(5)), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def test_an_image_that_decompresses_hugely_is_refused(rest, member, room, browser):
    comment = b"zTXtComment\0\0" + zlib.compress(bytes(50_000_000))
    gif = b"GIF89a\xff\xff\xff\xff\0\0\0,\0\0\0\0\xff\xff\xff\xff\0\x02\x02D\x01\0;"
    for content in png(9000, 9000), png(2**31 - 1, 2**31 - 1), png(1, 1, [comment]), gif:
        body = {"data_base64": base64.b64encode(content).decode()}
        refused = rest(member).post(f"/rooms/{room.pk}/images", json=body)
        assert refused.json()["error"]["code"] == "invalid_image"
        by_page = browser.post(f"/rooms/{room.pk}/images", files={"image": ("a.png", content)})
        assert by_page.status_code == 400


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF"])
def test_an_image_may_have_a_tail_but_not_be_cut_short(browser, room, kind):
    def upload(content):
        return browser.post(f"/rooms/{room.pk}/images", files={"image": ("a", content)})

    first, second = (Image.effect_noise((64, 64), 50) for _ in range(2))
    animation = {"save_all": True, "append_images": [second]} if kind == "GIF" else {}
    first.save(whole := BytesIO(), kind, **animation)
    assert upload(whole.getvalue() + b"a phone's extras").status_code == 200
    assert "not a whole" in upload(whole.getvalue()[:-200]).text


@pytest.mark.parametrize(
    "text",
    ["![" * 9000, "a@" * 9000, "- " * 9000, "```java\n" + "a\n" * 9000],
    ids=["brackets", "addresses", "lists", "code"],
)
def test_pathological_markdown_is_posted_and_shown(rest, member, room, browser, text):
    body = f"@Member {text} the end"
    posted = rest(member).post(f"/rooms/{room.pk}/messages", json={"body": body})
    assert posted.json()["event"]["body"] == body
    assert browser.get(room.get_absolute_url()).status_code == 200
    made = rest(member).post("/documents", json={"title": "Odd", "content": text * 10 + " end"})
    assert "end" in browser.get(f"/documents/{made.json()['id']}").text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("odd.md", '---\ntitle: "\\UFFFFFFFF"\n---\nText'),
        ("odd.md", '---\ntitle: "\\U00110000"\n---\nText'),
        ("odd.md", f"---\ntitle: {'[' * 900}\n---\nText"),
        ("odd.html", f"<title>&#{'9' * 5000};</title>"),
    ],
    ids=["overflow", "no-character", "deep", "entity"],
)
def test_a_file_whose_title_cannot_be_read_is_kept(rest, member, browser, name, text):
    made = rest(member).post("/documents/upload", params={"filename": name}, content=text).json()
    assert rest(member).get(f"/documents/{made['id']}").json()["content"] == text
    assert browser.get(f"/documents/{made['id']}").status_code == 200


def test_a_huge_diff_can_be_reviewed_and_accepted(rest, member, browser):
    before, after = (
        "".join(f"{number * step % 97}\n" for number in range(60_000)) for step in (7, 11)
    )
    made = rest(member).post("/documents", json={"title": "Numbers", "content": before}).json()
    document = f"/documents/{made['id']}"
    proposal = rest(member).post(f"{document}/proposals", json={"content": after}).json()
    assert browser.get(f"/proposals/{proposal['id']}").status_code == 200
    assert browser.post(f"/proposals/{proposal['id']}/accept").status_code == 302
    assert rest(member).get(document).json()["content"] == after
