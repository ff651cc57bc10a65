"""Bounds JSON before it is parsed: nesting exhausts the stack, and a tiny value takes 60 bytes."""

from itertools import accumulate

MAX_DEPTH = 100
MAX_VALUES = 100_000
_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1, ord(","): 0}
_NOT_STRUCTURE = bytes(set(range(256)) - {*_STEPS, ord('"')})


class TooComplex(ValueError):
    pass


def bounded(text: bytes, max_values: int = MAX_VALUES) -> bytes:
    """Returns the text, which may still be malformed, or raises TooComplex."""
    if len(text) <= max_values and text.count(b"[") + text.count(b"{") <= MAX_DEPTH:
        return text
    too_many = TooComplex(f"JSON may hold at most {max_values:,} values")
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    # A value and its key have four quotes between them.
    if marks.count(b'"') > 4 * max_values:
        raise too_many
    structure = b"".join(marks.split(b'"')[::2])
    if len(structure) > 3 * max_values or structure.count(b",") >= max_values:
        raise too_many
    if max(accumulate(map(_STEPS.__getitem__, structure)), default=0) > MAX_DEPTH:
        raise TooComplex(f"JSON may be nested at most {MAX_DEPTH} deep")
    return text
