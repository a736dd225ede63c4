"""Triton's kernels: run with no GPU by `replay`, and saved from a GPU by `record`.

Triton itself is imported only when one of those is entered.
"""

from ._record import record
from ._replay import replay

__all__ = ["record", "replay"]
