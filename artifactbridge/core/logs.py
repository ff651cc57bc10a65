from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

# What every log line written in this context also says, such as `delegation_id`.
log_context: ContextVar[Mapping[str, str]] = ContextVar("log_context", default=MappingProxyType({}))


@contextmanager
def logging_as(**facts: object) -> Iterator[None]:
    token = log_context.set({**log_context.get(), **{k: str(v) for k, v in facts.items()}})
    try:
        yield
    finally:
        log_context.reset(token)
