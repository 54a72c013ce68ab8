"""What a heading or a file's name says is measured.

In English, French, German, Spanish, Portuguese, Italian and Chinese.
"""

import re

from objectives.names import FLOW_UNIT, TEMPERATURE_UNITS, name_key, words_of
from objectives.units import is_flow, is_length, is_other_than_length

_HEIGHT = r"( ?(w?l|el|elev\w*|level|lvl|stage))"  # as in `HW El`
# The first that matches decides: a "piezometric level" is no reservoir level, and an "upstream
# displacement" is a point.
_WORDS = {
    "temperature": r"temp(?!s\b|o\b)|therm|termo|[气水]温|温度|溫度"
    r"|^((air|water|luft) ?t|t ?(min|max|avg|mean|moy))$",
    "aside": r"volum|storage|humid|\bwind|\bbatt|volt|quality|flag|status|alarm|limit|threshold"
    r"|\b(in|out) ?flow|spill(?!way)|release|turbin|\bgate|evapo|[ée]vapo|baro|atmos|air press"
    r"|luftdruck|zuflu|fre[qc]u|fréqu|\bhz\b|\bdigits?\b|resist|\braw\b"
    r"|^(record|no|nr|id|index|row|year|month|day|week)$|序号|[入出]库|库容|频率|模数|电阻|气压",
    "rain": r"\brain|precip|précip|pluie|pluvi|\bregen|niederschlag|lluvia|chuva|pioggia|雨|降水"
    r"|^(ppt|prcp|pcp|rr)$",
    "piezometer": r"piez|piéz|piêz|\bpz|\bvwp|standpipe|ground ?water|grundwasser|phreatic|nappe"
    r"|depth to water|^dtw$|fre[aá]tic|\bfalda|测压管|地下水|[孔管]内?水位",
    "pressure": r"uplift|\bpress|presi[oó]n|pressão|subpres|sottopress|druck|渗压|扬压|压力",
    "joint": r"crack|joint|fissur|fuge|\briss|\bjunta|giunt|缝",
    "levelling": r"settle|tassement|setzung|levell?ing|nivell?[ae]m|nivelaci|livellaz|asiento"
    r"|recalque|bench ?mark|沉降|水准",
    "tilt": r"\btilt|clino|neigung|倾[斜角]",
    "strain": r"strain|stress|dehnung|应[力变]",
    "displacement": r"\bdisp|d[ée]plac|desplaz|desloc|spost|verschieb|deform|deflect|p[eéê]nd[uoe]l"
    r"|plumb|\blot\b|radial|tangential|extenso|位移|变形|垂线|[径切]向",
    "seepage": r"seep|leak|fuite|sicker|filtra[cç]|percola|perdit[ae]|渗[流漏水]|量水堰",
    "well": r"\bwells?\b|borehole|\bpuits|brunnen|\bpozo|\bpoço|\bpozzo",
    "instrument": r"^(p|pl|ip|point) ?\d+$",
    "downstream": r"down ?stream|tail ?(water|race)|\baval\b|unterwasser|abajo|jusante|\bvalle\b"
    rf"|^(tw{_HEIGHT}?|d ?s{_HEIGHT}|dwl)$|下游|尾水",
    "reservoir": r"up ?stream|reserv[oa]|réservoir|head ?water|\bpool|\blake|\blac\b|forebay"
    r"|retenue|amont|\bstau|oberwasser|embalse|arriba|montante|albufeira|invaso"
    rf"|^(rwl|res)\b|^(hw{_HEIGHT}?|(fb|u ?s){_HEIGHT}|uwl)$|库水位|上游",
    "level": r"level|\belev|\bhead\b|niveau|\bcote|wasserstand|pegel|n[ií]vel|\bcota|livello"
    r"|^(h|wl|el|wsel?|stage)$|\blvl|水位",
}
LEVELS = ("downstream", "reservoir", "level")
_AT_THE_DAM = re.compile(r"weir|notch|drain|dren|drän|wehr|aforo|排水")
_THERMOMETER = re.compile(r"(t ?(air|water|[a-z])?|air|luft|concrete) ?\d*")
_PRESSURE_UNIT = re.compile(r"[km]?pa|bar|psi|[km]n/m{1,2}2|kgf?/cm2|mh2o")
_OTHER_UNITS = {"strain": "με|microstrain", "tilt": "[mμ]rad|arcsec|mm/m"}


def meaning_of(name: str, unit: str = "") -> str | None:
    """A key of `_WORDS`, or "flow" for what may be seepage as well as the river's flow."""
    key, words = name_key(unit), words_of(name)
    if key in TEMPERATURE_UNITS:
        return "temperature"
    meanings = [meaning for meaning, pattern in _WORDS.items() if re.search(pattern, words)]
    if is_length(key):  # such as "Thermal displacement (mm)"
        meanings = [meaning for meaning in meanings if meaning != "temperature"]
    if key in ("mm", "μm"):  # such as "Downstream (mm)"
        meanings = [meaning for meaning in meanings if meaning not in LEVELS]
    meaning = next(iter(meanings), None)
    if meaning in ("temperature", "aside", "rain", "seepage") and not _PRESSURE_UNIT.fullmatch(key):
        return meaning
    if re.fullmatch(FLOW_UNIT, key) or (meaning in (None, *LEVELS) and is_flow(name, unit)):
        is_small = re.match(r"m?l|gal|gpm|cm3|dm3", key)
        return "seepage" if is_small or _AT_THE_DAM.search(words) else "flow"
    if not is_other_than_length(key) or meaning in ("aside", "strain", "tilt"):
        return meaning
    if _PRESSURE_UNIT.fullmatch(key):
        return "pressure"
    by_unit = (kind for kind, units in _OTHER_UNITS.items() if re.fullmatch(units, key))
    return next(by_unit, "pressure" if meaning == "piezometer" else "aside")


def may_name_a_thermometer(name: str) -> bool:
    return bool(_THERMOMETER.fullmatch(words_of(name)))


def names_a_load(name: str, unit: str) -> bool:
    meaning = meaning_of(name, unit)
    return meaning in ("temperature", "rain", *LEVELS) or may_name_a_thermometer(name)
