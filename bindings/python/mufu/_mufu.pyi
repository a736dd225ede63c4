from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

__version__: str

class Native:
    name: str
    aliases: list[str]
    layer: str
    function: str
    summary: str
    sass: str
    format: str
    size: int
    counts: tuple[int, int]
    backend: str
    def round(self, value: float) -> int: ...
    def map(
        self, operands: Sequence[NDArray[Any]], results: Sequence[NDArray[Any]], threads: int
    ) -> None: ...
    def explain(self, operands: Sequence[int]) -> tuple[str, str]: ...

def catalog() -> list[Native]: ...
def find(name: str) -> str: ...
def cores() -> int: ...
