"""What every member tool shares: its caller, its declaration, repeats and waits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar, get_type_hints

import msgspec
from msgspec import Meta

from agent_gateway.mcp.protocol import encode
from agent_gateway.mcp.tools import Json, Tool
from artifactbridge.core.idempotency import once
from artifactbridge.workspaces.models import ApiToken, Member
from delegations.lifecycle.origins import Origin
from rooms.models import AuthorKind

# Some clients and proxies give up on a call after 60 seconds.
MAX_WAIT = 50
Timeout = Annotated[float, Meta(ge=0, description=f"Seconds. At most {MAX_WAIT} are used.")]
Limit = Annotated[int, Meta(ge=1, le=100)]
Cursor = Annotated[str, Meta(max_length=300, description="An earlier reply's `next_cursor`.")]
IdempotencyKey = Annotated[
    str,
    Meta(max_length=255, description="Any unique text. A retry with it does not write again."),
]
BLANKS = (b"null", b'""')
# Skills written for the hosted product pass this. Here the token alone says who acts.
IGNORED_ARGUMENTS = {"actor_participant_id"}


@dataclass(frozen=True)
class PersonalAgent:
    token: ApiToken

    @property
    def member(self) -> Member:
        return self.token.member

    @property
    def origin(self) -> Origin:
        return Origin(kind=AuthorKind.PERSONAL_AGENT, id=self.token.pk)

    @property
    def name(self) -> str:
        """How the library credits its work."""
        return f"{self.member.name[:90]}’s agent"


class Arguments(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """An unknown name is refused: a misspelt `visibility` or `space_id` must not pass unseen."""


class Write(Arguments, kw_only=True):
    idempotency_key: IdempotencyKey = ""


class Paged(Arguments, kw_only=True):
    limit: Limit = 25
    cursor: Cursor = ""


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True, kw_only=True)
class MemberTool(Tool[PersonalAgent]):
    def parse(self, raw: msgspec.Raw) -> Any:
        """Models send null or "" for an argument that they mean to leave out."""
        try:
            given = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
        except (ValueError, RecursionError):
            return super().parse(raw)
        meant = {
            name: value
            for name, value in given.items()
            if name not in IGNORED_ARGUMENTS
            and not (name in self._optional and len(value) <= 4 and bytes(value) in BLANKS)
        }
        return super().parse(msgspec.Raw(encode(meant)))

    @cached_property
    def _optional(self) -> set[str]:
        fields = msgspec.structs.fields(self.arguments)
        return {field.name for field in fields if not field.required}


def member_tool(
    *, read_only: bool = True
) -> Callable[[Callable[[PersonalAgent, A], Json]], MemberTool]:
    """The function's name and docstring are what a model reads."""

    def declare(run: Callable[[PersonalAgent, A], Json]) -> MemberTool:
        return MemberTool(
            name=f"artifactbridge_{run.__name__}",
            description=" ".join((run.__doc__ or "").split()),
            arguments=get_type_hints(run)["arguments"],
            run=run,
            read_only=read_only,
        )

    return declare


def write_once(caller: PersonalAgent, arguments: Write, write: Callable[[], Json]) -> Json:
    """`write` returns ids and links, never text that could be erased later."""
    if not arguments.idempotency_key:
        # Outside a transaction, as some actions do slow work before they open theirs.
        return write()
    scope = f"mcp:{caller.member.pk}:{type(arguments).__name__}"
    receipt, replayed = once(scope, arguments.idempotency_key, write, request=encode(arguments))
    return receipt | {"replayed": replayed}
