"""Pure work on text. It needs only the standard library, so a subprocess starts quickly."""
