"""CUDA's fast intrinsics, with `fast_` for their two underscores."""

from ._catalog import functions as _functions

globals().update(_functions("cuda"))
