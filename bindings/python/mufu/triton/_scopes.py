"""`with` blocks that need Triton patched. Those of threads may overlap in any order."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from .. import _forks
from . import _internals

Scope = TypeVar("Scope")


class Scopes(Generic[Scope]):
    """Triton's state belongs to the process, so the first patches it, and the last restores it."""

    def __init__(self, patch: Callable[[contextlib.ExitStack], None]) -> None:
        self._patch, self._patches = patch, contextlib.ExitStack()
        self._open: list[Scope] = []
        self._own = contextvars.ContextVar[Scope | None]("scope", default=None)

    @contextlib.contextmanager
    def opened(self, scope: Scope) -> Iterator[None]:
        with _forks.exclusively():
            if not self._open:
                with contextlib.ExitStack() as patches, _internals.fitting():
                    self._patch(patches)
                    self._patches = patches.pop_all()
            self._open.append(scope)
        outer = self._own.get()
        self._own.set(scope)
        try:
            yield
        finally:
            self._own.set(outer)
            with _forks.exclusively():
                self._open.remove(scope)
                if not self._open:
                    self._patches.close()

    def current(self) -> list[Scope]:
        """The thread's own. One that has none, as in a pool, gets all that are open."""
        own, every = self._own.get(), list(self._open)
        return [own] if own is not None and own in every else every
