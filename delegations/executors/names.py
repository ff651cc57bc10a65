import re
import unicodedata

from artifactbridge.core.errors import Invalid
from artifactbridge.core.text import checked_line

MAX_NAME = 100
MAX_KEY = 400
# What Markdown or an e-mail address would claim. An underscore is safe inside a word.
NOT_PLAIN_TEXT = re.compile(r"[@*`\[\]<>\\]|&#?\w+;|(?<![^\W_])_|_(?![^\W_])")
# Persian, Indic scripts and emoji are spelled with these.
JOINERS = "\u200c\u200d"


def fold(text: str) -> str:
    """The form in which names compare: case, accents and kinds of space do not matter."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return " ".join("".join(c for c in letters if not "\u0300" <= c <= "\u036f").split())


def checked_name(name: str) -> str:
    """An agent's name that `@Name` finds in any message, or a refusal that names the cause."""
    name = checked_line(name.strip().removeprefix("@"), "The name", limit=MAX_NAME)
    key = fold(name)
    if unfit := NOT_PLAIN_TEXT.search(key):
        raise Invalid(
            f"The name cannot contain {unfit[0]} there: a mention of it would not be plain text."
        )
    if any(unicodedata.category(c) in {"Cc", "Cf"} and c not in JOINERS for c in name):
        raise Invalid("The name contains an invisible character. Type it again by hand.")
    if not key[:1].isalnum():
        raise Invalid("The name must start with a letter or a digit.")
    if len(key) > MAX_KEY:
        raise Invalid("The name is too long.")
    return name
