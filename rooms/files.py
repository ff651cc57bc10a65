"""Images and other files in a Room."""

import binascii
import re
import warnings
from dataclasses import dataclass
from io import BytesIO
from uuid import UUID

from django.db import transaction

from artifactbridge.core.errors import Invalid
from artifactbridge.core.links import public_url
from artifactbridge.workspaces.audiences import found, open_to
from artifactbridge.workspaces.models import Member
from rooms.access import access_open_room
from rooms.models import Event, File, Room

MAX_IMAGE_BYTES = 3 * 1024 * 1024
MAX_IMAGE_PIXELS = 50_000_000
IMAGE_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp", "GIF": "image/gif"}
END_OF_JPEG = b"\xff\xd9"
FILE_LINK = re.compile(r"/(?:images|files)/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")


class InvalidImage(Invalid):
    code = "invalid_image"


@dataclass(frozen=True)
class CheckedImage:
    content: bytes
    image_type: str


def checked_image(content: bytes) -> CheckedImage:
    """The type comes from the bytes, whatever the sender called them. Nothing is decompressed."""
    from PIL import Image

    if len(content) > MAX_IMAGE_BYTES:
        raise InvalidImage(f"The image has {len(content):,} bytes; the limit is 3 MiB.")
    too_many_pixels = InvalidImage(f"The image has more than {MAX_IMAGE_PIXELS:,} pixels.")
    warnings.filterwarnings("ignore", module=r"PIL\.")
    stream = BytesIO(content)
    try:
        with Image.open(stream, formats=list(IMAGE_TYPES)) as image:
            # Pillow reads only a JPEG's header, which may hold a whole thumbnail.
            if image.format == "JPEG" and content.find(END_OF_JPEG, stream.tell()) < 0:
                raise ValueError
            if image.format == "GIF":
                _walk_gif(content)
            image.verify()
    except Image.DecompressionBombError:
        raise too_many_pixels from None
    except (OSError, SyntaxError, ValueError, IndexError):
        raise InvalidImage("This is not a whole PNG, JPEG, WebP or GIF image.") from None
    if image.width * image.height > MAX_IMAGE_PIXELS:
        raise too_many_pixels
    # Pillow calls a phone's JPEG with a depth map MPO.
    return CheckedImage(content, IMAGE_TYPES.get(image.format or "", "image/jpeg"))


def _walk_gif(content: bytes) -> None:
    """Raises IndexError if the blocks end before the trailer, which Pillow lets pass."""

    def palette_size(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    at = 13 + palette_size(content[10])
    while (marker := chr(content[at])) != ";":
        if marker in "!,":
            at += 2 if marker == "!" else 11 + palette_size(content[at + 9])
            while length := content[at]:
                at += 1 + length
        at += 1


def decoded_image(data_base64: str) -> CheckedImage:
    """Also takes a data: URL and wrapped lines, as models and `base64` produce them."""
    bare = "".join(data_base64.rpartition(";base64,")[2].split()).rstrip("=")
    try:
        content = binascii.a2b_base64(bare + "=" * (-len(bare) % 4), strict_mode=True)
    except ValueError:
        raise InvalidImage("data_base64 is not valid base64.") from None
    return checked_image(content)


def store_image(room: Room, image: CheckedImage) -> File:
    return File.objects.create(room=room, image_type=image.image_type, content=image.content)


def store_file(room: Room, name: str, content: bytes) -> File:
    """Keeps any bytes: as an image if they are one, else as a download."""
    try:
        return store_image(room, checked_image(content))
    except InvalidImage:
        return File.objects.create(room=room, name=name[:200], content=content)


@transaction.atomic
def upload_image(*, member: Member, room_id: UUID, image: CheckedImage) -> File:
    return store_image(access_open_room(member, room_id), image)


def markdown_for(file: File) -> str:
    url = public_url(file.get_absolute_url())
    if file.image_type:
        return f"![image]({url})"
    label = re.sub(r"([^\w .-])", r"\\\1", " ".join(file.name.split())) or "file"
    return f"[{label}]({url})"


def access_file(member: Member, file_id: UUID) -> File:
    files = File.objects.filter(
        open_to(member.pk, "room__audience"), room__workspace=member.workspace_id
    )
    return found(files, "file", pk=file_id)


def linked_file_ids(text: str) -> list[UUID]:
    return list(dict.fromkeys(map(UUID, FILE_LINK.findall(text))))


def delete_files_posted_by(event: Event) -> None:
    """A screenshot can hold a secret too. A file that an earlier message posted stays."""
    files = File.objects.filter(room=event.room_id, pk__in=linked_file_ids(event.body))
    for file_id, uploaded_at in files.values_list("pk", "created_at"):
        earlier = Event.objects.filter(
            room=event.room_id, seq__lt=event.seq, created_at__gte=uploaded_at
        )
        if not earlier.filter(body__contains=str(file_id)).exists():
            File.objects.filter(pk=file_id).delete()
