"""How often a detector reads the text of a monitoring file right.

python -m benchmarks.decoding      other libraries join in if they are installed

The headers are invented and the numbers simulated. Each header is tried above 12 and 3,000 rows.
"late" counts the files, Unicode apart, whose header follows 300 bytes of plain ASCII.
"""

import argparse
import re
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import product

import chardet
import numpy as np

from objectives.reading.text import ENCODINGS, encoding_of

HEADERS = {
    "cp1252": [
        "Date,Niveau d’eau,Température,Précipitations,P1,P2",
        "Date,Stauhöhe,Luft °C,Regen,P1,P2",
        "Date,Level (m),Air (°C),Rain (mm),P1 (mm),P2 (mm)",
        "Date,Level (m),Air,Joint 1 (µm),Joint 2 (µm)",
        "Date,Level,Air (°C),Weir (m³/s),Strain (µm/m)",
        "Date,Level,Air,Rain,Outflow (m³/s)",
        "Date,Cote retenue (m),Température air (°C),Pluie,Déplacement radial,Débit de fuite",
        "Datum,Stauspiegel (m ü. M.),Lufttemperatur (°C),Niederschlag,Lot Süd,Sickerwasser",
        "Fecha,Nivel embalse,Temperatura (ºC),Precipitación,Péndulo 1,Péndulo 2",
        "Data,Nível albufeira,Temperatura,Precipitação,Fio de prumo,Vazão",
        "Data,Quota invaso,Temperatura aria (°C),Umidità,Pendolo 1",
        "Dato,Vannstand,Lufttemperatur,Nedbør,Målepunkt 1",
    ],
    "gbk": [
        "Date,上游水位,气温,降雨量,P1,P2",
        "日期,库水位(m),气温(℃),降雨量(mm),PL1径向位移(mm),PL2径向位移(mm)",
        "日期,水位,T1,T2,IP1,IP2",
        "观测日期,上游水位,下游水位,坝顶水平位移,渗流量",
        "大坝监测数据\nDate,Level,Air,Rain,P1,P2",
        "Date,Level,Air(℃),Rain,P1(μm)",
    ],
    "big5": ["Date,上游水位,氣溫,降雨量,P1,P2", "日期,水庫水位,氣溫,雨量,壩頂位移,滲漏量"],
    "cp932": ["日付,貯水位,気温,雨量,たわみ量,漏水量", "年月日,貯水位(m),外気温(℃),変位(mm)"],
    "cp1251": [
        "Date,Уровень,Температура,Осадки,P1,P2",
        "Дата,УВБ (м),Т воздуха (°C),Отвес 1 (мм),Отвес 2 (мм)",
        "Дата,Рівень води,Температура повітря,Опади,Зміщення",
    ],
    "cp1250": ["Datum,Výška přehrady,Teplota,Srážky,Kyvadlo", "Data,Piętrzenie,Opad,Wahadło"],
    "cp1254": ["Tarih,Göl seviyesi,Sıcaklık (°C),Yağış,Sarkaç 1"],
    "cp949": ["날짜,저수위,기온,강우량,수평변위"],
}
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
LENGTHS = (12, 3_000)


PREAMBLE = "".join(f"Logger setting {number}: as delivered\r\n" for number in range(10))


def files():
    """The group, text and bytes of each file."""
    rng = np.random.default_rng(0)
    for legacy, headers in HEADERS.items():
        for header in headers:
            for length in LENGTHS:
                days = np.datetime64("2001-01-01") + np.arange(length)
                values = rng.normal(0, 50, (length, header.count(","))).round(2).astype(str)
                rows = map(",".join, np.column_stack([days.astype(str), values]))
                text = "\r\n".join([header, *rows, ""])
                yield legacy, text, text.encode(legacy)
                for encoding, whole in product(UNICODE, (text, PREAMBLE + text)):
                    yield "Unicode", whole, whole.encode(encoding)
                remarked = "\r\n".join(["Date,P1,P2", *text.splitlines()[1:], header])
                yield "Unicode", remarked, remarked.encode()
                gappy = re.sub(r"(?<=,)-[\d.]+", "缺测", text)
                yield "Unicode", gappy, gappy.encode()
                yield "late", PREAMBLE + text, (PREAMBLE + text).encode(legacy)


def by_chardet(encodings, most_bytes, content):
    found = chardet.detect(
        content, include_encodings=encodings, max_bytes=most_bytes or len(content)
    )
    return found["encoding"]


def detectors():
    yield "optsvc", encoding_of
    yield "chardet, defaults", lambda content: chardet.detect(content)["encoding"]
    for more in ["cp1251"], ["big5"], ["cp932"], ["cp1251", "big5", "cp932"]:
        yield f"chardet, also {', '.join(more)}", partial(by_chardet, [*ENCODINGS, *more], None)
    yield "chardet, first 256 bytes", partial(by_chardet, ENCODINGS, 256)
    if find_spec("charset_normalizer"):
        codecs = [name.replace("-", "_") for name in ENCODINGS]
        matches = partial(import_module("charset_normalizer").from_bytes, cp_isolation=codecs)
        yield "charset-normalizer", lambda content: getattr(matches(content).best(), "encoding", "")
    if find_spec("cchardet"):
        yield "cchardet", lambda content: import_module("cchardet").detect(content)["encoding"]
    if find_spec("chardetng_py"):
        detect = import_module("chardetng_py").detect
        yield "chardetng_py", lambda content: detect(content, allow_utf8=True)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    cases = list(files())
    totals = Counter(group for group, _, _ in cases)
    print(f"| Detector | {' | '.join(f'{g} of {n}' for g, n in totals.items())} | CPU ms a file |")
    print("|---" * (len(totals) + 2) + "|")
    for name, detect in detectors():
        right, started = Counter(), time.process_time()
        for group, text, content in cases:
            with suppress(LookupError, UnicodeError):
                right[group] += content.decode(detect(content) or "").lstrip("\ufeff") == text
        cost = 1000 * (time.process_time() - started) / len(cases)
        print(f"| {name} | {' | '.join(str(right[group]) for group in totals)} | {cost:.0f} |")


if __name__ == "__main__":
    main()
