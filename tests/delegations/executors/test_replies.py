import json

from hypothesis import given, settings
from hypothesis import strategies as st

from delegations.executors.a2a.replies import read_send_result
from delegations.executors.observations import Seen

KEYS = st.sampled_from(
    [
        *["task", "message", "status", "state", "parts", "artifacts", "history", "role", "text"],
        *["data", "file", "url", "uri", "raw", "bytes", "id", "contextId", "messageId"],
        *["mediaType", "filename", "name"],
    ]
)
WORDS = st.sampled_from(
    ["completed", "TASK_STATE_FAILED", "input-required", "agent", "text/plain", "a\0\ud800", "é=="]
)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
HOLDERS = st.fixed_dictionaries({"parts": st.lists(st.dictionaries(KEYS, ANYTHING), max_size=3)})
TASKS = st.fixed_dictionaries(
    {"status": st.fixed_dictionaries({"state": WORDS, "message": HOLDERS | ANYTHING})},
    optional={"artifacts": st.lists(HOLDERS, max_size=2) | ANYTHING, "id": ANYTHING},
)


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(ANYTHING | TASKS | HOLDERS)
def test_any_reply_reads_as_something_storable_that_never_allows_a_resend(reply):
    seen = read_send_result(reply)
    stored = [seen.text, seen.task_id, seen.context_id, seen.message_id]
    assert b"\0" not in "".join([*stored, *(file.name for file in seen.files)]).encode()
    assert seen.seen is not Seen.NOT_DELIVERED


def test_data_nested_as_deeply_as_json_allows_is_still_a_result():
    data = json.loads("[" * 900 + "]" * 900)
    assert read_send_result({"parts": [{"data": data}]}).seen is Seen.RESULT
