"""What every operation of the OpenAPI schema has in common."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

_TEXT = {"type": "string"}
ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {"code": _TEXT, "message": _TEXT},
        }
    },
}
IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "A repeat with the same key returns the first answer and writes nothing.",
    "schema": _TEXT,
}


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation: dict[str, Any] | None = super().get_operation(*args, **kwargs)
        if operation:
            operation["responses"]["4XX"] = {
                "description": "Refused. The message names the cause.",
                "content": {"application/json": {"schema": ERROR}},
            }
            if self.method == "POST":
                operation.setdefault("parameters", []).append(IDEMPOTENCY_KEY)
        return operation
