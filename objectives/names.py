"""Column names and units as people write them."""

import re
import unicodedata
from functools import lru_cache

LENGTH_UNITS = {"μm": "µm", "um": "µm", "mm": "mm", "cm": "cm", "m": "m", "in": "in", "ft": "ft"}
TEMPERATURE_UNITS = {
    sign + scale: f"°{scale.upper()}" for sign in ("", "°", "o", "deg") for scale in "cf"
}
FLOW_UNIT = r"(?:m?l|[cd]?m3|ft3|gal)(?:/\w+|[·.]?(?:s|min|h|d)[-−]1)|lp[sm]|gpm|cfs"
OTHER_UNIT = (
    r"m?m/\w+|[khm]?pa|m?bar|psi|[km]n/m{1,2}2|kgf?/cm2|mh2o|με|microstrain|[mμ]rad|arcsec|%"
)
_UNIT = re.compile(
    rf"[μucmd]?m|in|ft|[°o]?[cf]|k|deg[cf]?|-|m\.?a\.?s\.?l\.?|毫米|米|{FLOW_UNIT}|{OTHER_UNIT}"
)
_BRACKETED = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]")
_DATE = re.compile(
    r"(.*[\W_])?(date|time|datetime|timestamp|day|datum|zeit\w*|fecha|data|jour|tarih|дата)"
    r"([\W_].*)?|.*(日期|时间|時間|日付).*"
)


def as_text(cell: object) -> str:
    """A cell as it shows in a spreadsheet, where instrument 101 is stored as 101.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


@lru_cache(maxsize=2**13, typed=True)
def name_key(name: object) -> str:
    """What two spellings of one name share: letter case, spaces and underscores do not count."""
    text = unicodedata.normalize("NFKC", as_text(name))
    return re.sub(r"[\s_\u200b\ufeff]+", "", text).casefold()


def split_unit(name: str) -> tuple[str, str]:
    """`Level (m)` as its name and its unit. Brackets that hold no unit belong to the name."""
    match = _BRACKETED.fullmatch(unicodedata.normalize("NFKC", name)) if len(name) < 200 else None
    if match and _UNIT.fullmatch(name_key(match[2])):
        return match[1], name_key(match[2])
    return name, ""


def unit_of(cell: object) -> str:
    """The unit that a cell of a units row states, or nothing."""
    key = name_key(cell).strip("()[]")
    return key if _UNIT.fullmatch(key) else ""


def bare_key(name: object) -> str:
    return name_key(split_unit(as_text(name))[0])


def words_of(name: str) -> str:
    """`LeftWeir_2 (L/s)` as `left weir 2`."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", split_unit(name)[0]).casefold().strip()


def names_a_date(cell: object) -> bool:
    return isinstance(cell, str) and len(cell) < 60 and bool(_DATE.fullmatch(cell.casefold()))
