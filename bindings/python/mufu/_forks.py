"""A fork waits for the launches of other threads. The child would else get half-written arrays,
and locks that none of its threads will ever release."""

import contextlib
import os
import threading
from collections.abc import Iterator

# A thread that wants to fork holds `_door`, so that no new launch keeps it waiting.
_door = threading.RLock()
_has_changed = threading.Condition()
_launching: list[int] = []


@contextlib.contextmanager
def held_off() -> Iterator[None]:
    thread = threading.get_ident()
    # A launch within a launch, as from a signal's handler, must not wait for a fork that awaits it.
    with contextlib.nullcontext() if thread in _launching else _door, _has_changed:
        _launching.append(thread)
    try:
        yield
    finally:
        with _has_changed:
            _launching.remove(thread)
            _has_changed.notify_all()


def exclusively() -> contextlib.AbstractContextManager[bool]:
    """For a short change to the process's state, which neither a fork nor another such splits."""
    return _door


def _wait() -> None:
    _door.acquire()
    with _has_changed:
        _has_changed.wait_for(lambda: set(_launching) <= {threading.get_ident()})


def _start_afresh() -> None:
    global _door, _has_changed
    _door, _has_changed = threading.RLock(), threading.Condition()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_wait, after_in_parent=lambda: _door.release(), after_in_child=_start_afresh
    )
