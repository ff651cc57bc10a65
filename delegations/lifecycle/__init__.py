"""A delegation's state, tokens, slots, dispatch and timeline."""
