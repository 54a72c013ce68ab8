"""Column names as people write them."""

import re
import unicodedata


def name_key(name: object) -> str:
    """What two spellings of one name share: letter case, spaces and underscores do not count."""
    return re.sub(r"[\s_\u200b\ufeff]+", "", unicodedata.normalize("NFKC", str(name))).casefold()
