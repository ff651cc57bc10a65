import unicodedata


def fold(text: str) -> str:
    """The form in which names compare: case, accents and kinds of space do not matter."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return " ".join("".join(c for c in letters if not "\u0300" <= c <= "\u036f").split())
