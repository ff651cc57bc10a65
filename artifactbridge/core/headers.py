"""Refuses the headers that Django would fail on."""

import codecs
import re

from django.utils.http import parse_header_parameters
from starlette.datastructures import Headers

from artifactbridge.core.errors import Refusal

# Django would use any of Python's codecs. Some yield broken Unicode, and some are not for text.
CHARSETS = re.compile(
    r"utf-(8|16|32).*|ascii|iso8859-\d+|cp\d+|koi8-.|shift_jis|euc_\w+|gb\w+|big5"
)
# A parameter such as `name*=utf-7''…` names a codec of its own.
UNREADABLE = re.compile(r"[^\t -~]|\*\d*\s*=")


class UnsupportedMediaType(Refusal):
    status = 415
    code = "unsupported_media_type"


def check_headers(headers: Headers) -> None:
    # Django unquotes this to a NUL, which PostgreSQL cannot look up.
    if any("\\000" in cookies for cookies in headers.getlist("cookie")):
        raise Refusal("A cookie holds a NUL character.")
    # WSGI joins a repeated header in this way.
    content_type, accept = (",".join(headers.getlist(name)) for name in ("content-type", "accept"))
    if UNREADABLE.search(f"{content_type},{accept}"):
        raise Refusal("The Content-Type or Accept header is not valid.")
    charset = parse_header_parameters(content_type)[1].get("charset", "utf-8")
    try:
        codec = codecs.lookup(charset)
    except LookupError:
        # Django reads it as UTF-8.
        return
    if not CHARSETS.fullmatch(codec.name):
        raise UnsupportedMediaType(f"The charset {codec.name} is not supported. Send UTF-8.")
