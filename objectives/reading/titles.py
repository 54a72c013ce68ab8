"""An instrument's name within the name of its file or sheet."""

import glob
import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from objectives.names import name_key
from objectives.reading.grid import Grid

SHORT_TITLE = 12  # letters
MOST = 0.8  # of the titles
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:[0-2]\d|3[01])"
_MONTH_NAME = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:r?uary|ch|il|e|y|ust|t|tember|ober|ember)?"
)
_ONE_DATE = (
    rf"{_DAY}(?:-{_MONTH}-|\.{_MONTH}\.){_YEAR}|{_MONTH_NAME}[-_ ]?{_YEAR}"
    rf"|{_YEAR}(?:[-_. ]?(?:{_MONTH}(?:[-_.]?{_DAY}(?:[-_ t]?\d{{4,6}})?)?|{_MONTH_NAME}|[qh]\d))?"
)
_DATES = re.compile(
    rf"(?<![^\W_])(?:{_ONE_DATE})(?:[-_ ](?:to[-_ ])?(?:{_ONE_DATE}))?(?![^\W_])", re.IGNORECASE
)
_UNNAMED_SHEET = re.compile(
    r"(sheet|feuil|tabelle|hoja|plan(ilha)?|foglio|folha|工作表|лист)\d*|dat(a|en|os|i)|readings"
)
_NUMBERED_PART = re.compile(
    r"(?<![^\W\d_])(part|file|data|log|logger|export|table|dam|column|copy|rev|v|teil)[-_ ]?\d+"
    r"|\(\d+\)"
)
_SEPARATORS = "-_. "


def titles_of(grid: Grid, ignored: tuple[str, ...]) -> list[str]:
    """What a table answers to. The first is shortest, and likeliest to serve next month too."""
    whole = [grid.title]
    if grid.book and not is_numbered(shortened(grid.title)):
        is_unnamed = _UNNAMED_SHEET.fullmatch(name_key(grid.title))
        whole += [grid.book] * bool(is_unnamed or is_numbered(shortened(grid.book)))
    return list(dict.fromkeys([shortened(whole[-1], ignored), *whole]))


@lru_cache(maxsize=2**12)
def shortened(title: str, ignored: tuple[str, ...] = ()) -> str:
    """Without its dates and the `ignored` words: `Export_PZ-01_2024-02` as `PZ-01`."""
    short = _DATES.sub("\0", title)
    for word in ignored:
        short = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", "\0", short, flags=re.IGNORECASE)
    pieces = (
        piece.strip(_SEPARATORS) for piece in re.sub(r"[(\[]\0[)\]]", "\0", short).split("\0")
    )
    return " ".join(filter(None, pieces)) or title


def patterns_of(file: str) -> list[str]:
    """One for the files of like instruments, and one for this instrument's later files."""
    own = _DATES.sub("*", glob.escape(file))
    return [re.sub(r"[\d*]+", "*", own), own]


def is_numbered(name: str) -> bool:
    """As an instrument is, unlike `part 2` or `Sheet1`."""
    name = name.casefold()
    return not _UNNAMED_SHEET.fullmatch(name) and bool(
        re.search(r"\d", _NUMBERED_PART.sub("", name))
    )


def needless_words(titles: Iterable[str]) -> tuple[str, ...]:
    """Those that many long titles share, and without which each is still a name of its own."""
    names = {shortened(title) for title in titles}
    if len(names) < 3 or sum(len(name) > SHORT_TITLE for name in names) < len(names) / 2:
        return ()
    each = [_words(name) for name in sorted(names)]
    counts = Counter(word for words in each for word in dict.fromkeys(words))
    needless = []
    for word, count in counts.most_common():
        if count >= 3 and _is_needless(word, each):
            needless.append(word)
            each = [[other for other in words if other != word] for words in each]
    return tuple(needless)


def _words(title: str) -> list[str]:
    """A hyphen parts words only where nothing else does, and `PZ 01` or `PZ_A1` is one word."""
    separator = r"[_\s]" if re.search(r"[_\s]", title) else "-"
    is_in_tag = rf"[^\W\d_]+{separator}\d+(?![^\W_])|[A-Z]{{1,2}}{separator}[A-Z]\d+(?![^\W_])"
    words = re.findall(rf"{is_in_tag}|(?:(?!{separator}).)+", title)
    return [word for word in words if word.strip(_SEPARATORS)]


def _is_needless(word: str, each: Collection[list[str]]) -> bool:
    rests = [set(words) - {word} for words in each if word in words]
    others = [set(words) for words in each if word not in words]
    # As `PZ` of `PZ-01`, it would be cut out of other words too.
    inside = re.compile(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", re.IGNORECASE)
    if any(inside.search(x) and name_key(x) != name_key(word) for words in each for x in words):
        return False
    if not all(rests) or any(rest <= other for rest in rests for other in others):
        return False
    if is_numbered(word) and len(rests) < MOST * len(each):
        return False
    numbered = sum(any(map(is_numbered, rest)) for rest in rests)
    return not others or numbered >= MOST * len(rests)
