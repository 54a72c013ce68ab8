"""From files as they arrive to a monitoring record."""

from objectives.reading.assemble import read_record
from objectives.reading.settings import DataSettings

__all__ = ["DataSettings", "read_record"]
