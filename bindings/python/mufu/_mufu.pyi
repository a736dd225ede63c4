from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

__version__: str

class Native:
    name: str
    aliases: list[str]
    identifier: str
    summary: str
    sass: str | None
    operands: list[tuple[str, int]]
    results: list[tuple[str, int]]
    backend: str
    def round(self, operand: int, value: float) -> int | None: ...
    def map(
        self, operands: Sequence[NDArray[Any]], results: Sequence[NDArray[Any]], threads: int
    ) -> None: ...
    def explain(self, operands: Sequence[int]) -> tuple[str, str]: ...

def catalog() -> list[tuple[str, Native]]: ...
def find(name: str) -> str: ...
def cores() -> int: ...
