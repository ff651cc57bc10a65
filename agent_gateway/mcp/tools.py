"""A tool: one struct gives both its validation and its JSON Schema."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec

from artifactbridge.core.errors import Invalid

Caller = TypeVar("Caller")
Json = dict[str, Any]


class NotYet(Exception):
    """A tool raises this to be run again as `topic` changes. After `seconds`, `answer` stands."""

    def __init__(self, answer: Json, *, topic: object, seconds: float) -> None:
        super().__init__()
        self.answer, self.topic, self.seconds = answer, topic, seconds


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[Caller]):
    name: str
    description: str
    arguments: type[msgspec.Struct]
    run: Callable[[Caller, Any], Json]
    read_only: bool = True
    bad_arguments_code: str = Invalid.code

    def parse(self, raw: msgspec.Raw) -> Any:
        """Models send "5" for 5, so numbers and booleans may come as text."""
        try:
            return self._decoder.decode(raw if bytes(memoryview(raw)[:4]) != b"null" else b"{}")
        except ValueError as error:
            complaint = str(error).replace("`$.", "`")[:300]
            raise Invalid(f"Bad arguments: {complaint}.", code=self.bad_arguments_code) from None

    @cached_property
    def _decoder(self) -> "msgspec.json.Decoder[Any]":
        return msgspec.json.Decoder(self.arguments, strict=False)

    @cached_property
    def listing(self) -> msgspec.Raw:
        """Its entry in `tools/list`, encoded once. It declares no output schema."""
        definitions = msgspec.json.schema(self.arguments)["$defs"]
        schema = definitions.pop(self.arguments.__name__)
        schema = {
            key: value for key, value in schema.items() if key not in {"title", "description"}
        }
        entry = {
            "name": self.name,
            "description": self.description,
            "inputSchema": schema | ({"$defs": definitions} if definitions else {}),
            "annotations": {"readOnlyHint": self.read_only},
        }
        return msgspec.Raw(msgspec.json.encode(entry))
