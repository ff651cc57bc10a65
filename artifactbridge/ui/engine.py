"""Django's templates, drawn one at a time.

Python runs one thread at a time anyway, so pages lose nothing by it. Drawn side by side, they
would each take an equal share of the interpreter from the agents' tool calls.
"""

import threading
from typing import Any

from django.template.backends.django import DjangoTemplates, Template

# A page that waits on a slow query holds the others up for no longer than this.
PATIENCE_SECONDS = 0.5
_turn = threading.RLock()


class _TakingTurns(Template):
    def render(self, context: Any = None, request: Any = None) -> str:
        has_turn = _turn.acquire(timeout=PATIENCE_SECONDS)
        try:
            return super().render(context, request)
        finally:
            if has_turn:
                _turn.release()


class Engine(DjangoTemplates):
    def get_template(self, template_name: str) -> Template:
        found: Any = super().get_template(template_name)
        return _TakingTurns(found.template, self)
