"""From files as they arrive to a monitoring record.

A file becomes a `Grid` of cells, then a `Table` of dated rows, then named `Column`s. The columns
of one name become a `Series` of one value a day, and the series a `Record`.
"""

from objectives.reading.assemble import read_record
from objectives.reading.data_settings import DataSettings
from objectives.reading.update import Update, update_record

__all__ = ["DataSettings", "Update", "read_record", "update_record"]
