import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artifactbridge.core.json_limits import MAX_DEPTH, TooComplex, bounded

TEXTS = st.text('[]{},"\\é', max_size=6)
VALUES = st.recursive(
    TEXTS | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


def depth_of(value):
    if not isinstance(value, list | dict):
        return 0
    return 1 + max(map(depth_of, value.values() if isinstance(value, dict) else value), default=0)


@settings(derandomize=True, database=None, deadline=None)
@given(VALUES)
def test_depth_is_exact_whatever_the_strings_hold(value):
    room = MAX_DEPTH - depth_of(value)
    deepest = b"[" * room + json.dumps(value).encode() + b"]" * room
    assert bounded(deepest) == deepest
    with pytest.raises(TooComplex, match="nested"):
        bounded(b"[%b]" % deepest)


@pytest.mark.parametrize("value", [0, "a,[", {}, {"key": "value"}])
def test_values_are_counted(value):
    bounded(json.dumps([value] * 500).encode(), max_values=1001)
    with pytest.raises(TooComplex, match="1,001 values"):
        bounded(json.dumps([value] * 1002).encode(), max_values=1001)
