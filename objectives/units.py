"""The unit of a point, from its own table, its name and the study's `unit`."""

import re
from functools import lru_cache

from objectives.names import FLOW_UNIT, OTHER_UNIT, name_key, split_unit, words_of

_LENGTH = re.compile(
    r"[μucmd]?m|in|ft|m\.?a\.?s\.?l\.?|[毫厘]?米|(micro|milli|centi)?m[eè]t(re|er)s?|inch(es)?|feet"
)
_NOT_A_LENGTH = re.compile(rf"{FLOW_UNIT}|{OTHER_UNIT}|(°|o|deg)[cf]")
_BRACKETS = re.compile(r"[(\[（]([^()\[\]（）]*)[)\]）]")
_LAST_WORD = re.compile(r"[ _]([^ _]+)$")
_ALSO_A_WORD = re.compile(r"[A-Z]{1,2}|(?i:in|bar|pa|o[cf]|.*met(re|er)s?|m/\w+|l/[a-gi-rt-z])")
# English, French, German, Spanish, Portuguese, Italian and Chinese.
_FLOW_WORDS = re.compile(
    r"seep|leak|\bweir|\bv ?notch|drain|discharge|\b(in|out)?flow|fuite|\bd[ée]bit|percola"
    r"|sicker|leckage|(ab|zu|durch)flu(ss|ß)|\bdrän|messwehr|filtra[cç]|caudal|\baforo|\bdren"
    r"|vaz[aã]o|portata|perdit[ae]|渗[流漏水]|滲[流漏水]|漏水|流量|量水堰|排水"
)
# What else is measured at a weir, in a drain or in a drainage gallery.
_OTHER_WORDS = re.compile(
    r"press|presi[oó]n|druck|uplift|pi[eé]z|level|\bhead\b|height|depth|stage|elevation|niveau"
    r"|\bcot[ae]\b|hauteur|stand\b|pegel|höhe|n[ií]vel|altura|livello|temp|turbid|\bdisp|d[ée]plac"
    r"|desplaz|desloc|spost|verschieb|deform|deflect|pend[uoe]l|plumb|settle|setzung|tassement"
    r"|crack|joint|extenso|[压壓温溫缝]|水位|水头|位移|变形|沉降|垂线"
)
_SPELLINGS = {
    r"^lps$": "l/s",
    r"^lpm$": "l/min",
    r"^gpm$": "gal/min",
    r"^cfs$": "ft3/s",
    r"[·.]?(s|min|h|d)[-−]1$": r"/\1",
    r"/(sec|sek|seg)$": "/s",
    r"/mn$": "/min",
    r"/(hr|hour)$": "/h",
    r"/day$": "/d",
    r"^(o|deg)(?=[cf]$)": "°",
    r"^(u|micro)(?=m(?:$|[eè]))": "μ",
    r"^(milli|毫)": "m",
    r"^(centi|厘)": "c",
    r"(m[eè]t(re|er)s?|米|m\.?a\.?s\.?l\.?)$": "m",
    r"^inch(es)?$": "in",
    r"^feet$": "ft",
    r"^microstrain$": "με",
}


def is_length(unit: str) -> bool:
    return bool(_LENGTH.fullmatch(name_key(unit)))


def is_other_than_length(unit: str) -> bool:
    """False for a unit that is not known, and for the bare letter in `Joint (C)`."""
    return bool(_NOT_A_LENGTH.fullmatch(name_key(unit)))


@lru_cache(maxsize=256)
def standard_spelling(unit: str) -> str:
    key = name_key(unit)
    for spelling, standard in _SPELLINGS.items():
        key = re.sub(spelling, standard, key)
    return key


def unit_in_name(name: str) -> str:
    """As it is spelt in `Weir (L/min)` or `weir_lps`, or nothing."""
    for text in reversed(_BRACKETS.findall(name)):
        if is_length(text) or is_other_than_length(text):
            return str(text).strip()
    word = match[1] if (match := _LAST_WORD.search(name)) else ""
    # Without brackets, the ends of `Drain M`, `Block PA` and `Anchor bar` are part of the name,
    # unlike that of `Deflection, in`.
    if _ALSO_A_WORD.fullmatch(word) and not (name.endswith(f", {word}") and word.islower()):
        return ""
    return word if is_length(word) or is_other_than_length(word) else ""


@lru_cache(maxsize=4096)
def point_unit(name: str, study_unit: str) -> str:
    """Empty for a flow whose unit nobody has stated."""
    if own := unit_in_name(name):
        if is_other_than_length(own) or is_other_than_length(study_unit):
            return own
        # Without brackets, a length may be part of the name, as in `Pendulum 236 m`.
        is_other_length = standard_spelling(own) != standard_spelling(study_unit)
        return own if is_other_length and split_unit(name)[1] else study_unit
    return "" if is_length(study_unit) and _names_a_flow(name) else study_unit


def is_flow(name: str, study_unit: str, declared: str | None = None) -> bool:
    unit = declared or point_unit(name, study_unit)
    if is_length(unit) or is_other_than_length(unit):
        return bool(re.fullmatch(FLOW_UNIT, name_key(unit)))
    return _names_a_flow(name) and not unit_in_name(name)


def _names_a_flow(name: str) -> bool:
    words = words_of(name)
    return bool(_FLOW_WORDS.search(words)) and not _OTHER_WORDS.search(words)
