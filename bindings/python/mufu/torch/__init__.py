"""PyTorch's `device="cuda"`, with no GPU.

PyTorch itself is imported only when one of these is entered.
"""

from ._context import cuda, first_choices
from ._launches import Launches

__all__ = ["Launches", "cuda", "first_choices"]
