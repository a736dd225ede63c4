from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

__version__: str

class Native:
    name: str
    aliases: list[str]
    identifier: str
    summary: str
    sass: str | None
    ptx: str | None
    identity: str
    doubt: str | None
    operands: list[tuple[str, int]]
    results: list[tuple[str, int]]
    backend: str
    def round(self, operand: int, value: float) -> int | None: ...
    def map(
        self, operands: Sequence[NDArray[Any]], results: Sequence[NDArray[Any]], threads: int
    ) -> None: ...
    def accuracy(self, request: dict[str, Any], threads: int) -> list[tuple[str, str, str]]: ...
    def diff(self, arrays: Sequence[bytes], packages: Sequence[str]) -> tuple[str, str, str]: ...
    def explain(self, operands: Sequence[int]) -> tuple[str, str]: ...

class NativeKernel:
    name: str
    ptx: str
    origin: str
    doubt: str | None
    checked_on_a_card: bool
    parameters: list[tuple[str, int, str]]
    def launch(
        self,
        settings: dict[str, Any],
        arguments: Sequence[bytes | tuple[int, int] | tuple[int, int, dict[str, Any]]],
        memory: tuple[
            Sequence[NDArray[Any]],
            Sequence[int | None],
            Sequence[int],
            Sequence[tuple[int, int, int, list[tuple[int, int]], bool]],
            Callable[[int], tuple[int, int, bool] | None],
        ],
    ) -> list[str]: ...

class NativeReservation:
    address: int

class NativeDevice:
    def reserve(self, length: int) -> NativeReservation: ...

class NativeModule:
    def __init__(
        self,
        device: NativeDevice,
        source: tuple[str, str, Sequence[str], bool],
        compiler: tuple[Sequence[str], bool],
        reading: str | None,
        packages: Sequence[str],
    ) -> None: ...
    @property
    def ptx(self) -> str: ...
    def kernel(self, name: str | None) -> NativeKernel: ...
    def variable(self, name: str) -> tuple[int, int, int]: ...

def catalog() -> list[tuple[str, Native]]: ...
def catalog_name(name: str) -> str | None: ...
def find(
    text: str,
    float: str | None,
    flags: Sequence[str],
    reading: str | None,
    rom: str | None,
    packages: Sequence[str],
) -> Native: ...
def rounded(number: str, float: str) -> bytes: ...
def tensor_map(fields: dict[str, Any], address: int) -> bytes: ...
def with_decisions(
    ptx: str,
    entry: str,
    cubin: bytes,
    built: tuple[str, str, Sequence[str]],
    packages: Sequence[str],
) -> str: ...
def cores() -> int: ...
