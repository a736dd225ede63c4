"""PTX instructions, with underscores for their dots."""

from ._catalog import functions as _functions

globals().update(_functions("ptx"))
