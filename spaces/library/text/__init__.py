"""Pure work on text. It never loads Django, so a subprocess starts quickly."""
