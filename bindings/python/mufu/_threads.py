"""How many threads a large array is spread over."""

import operator

from . import _mufu

_threads = _mufu.cores()


def get_num_threads() -> int:
    """The most threads that a call uses; at first, one for each core."""
    return _threads


def set_num_threads(threads: int) -> None:
    """Sets the most threads that a call uses, unless it is given `threads=`."""
    global _threads
    _threads = checked(threads)


def checked(threads: int) -> int:
    if operator.index(threads) < 1:
        raise ValueError(f"the number of threads must be at least 1, not {threads}")
    return operator.index(threads)
