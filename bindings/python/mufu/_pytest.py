"""`pytest --mufu`, which runs a whole suite within `mufu.torch.cuda()`.

Every pytest beside mufu loads this, so it asks nothing of pytest that old versions lack.
"""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Generator
from dataclasses import fields
from typing import Any

import pytest

from . import _cards
from ._warnings import KernelWarning
from .torch import Launches, _launches, cuda
from .torch._launches import counted

# The most tests or warnings that the summary lists without -v.
_LISTED = 10
_KINDS = [field.name for field in fields(Launches)]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mufu")
    group.addoption("--mufu", action="store_true", help='run code for device="cuda" with no GPU')
    group.addoption(
        "--mufu-target",
        type=int,
        choices=list(_cards.CARDS),
        metavar="CAPABILITY",
        help="the compute capability of the card, such as 80 (default: 90); it implies --mufu",
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A `conftest.py` may import a library that asks about the card."""
    options = early_config.known_args_namespace
    if options.mufu or options.mufu_target:
        stack = contextlib.ExitStack()
        early_config.add_cleanup(stack.close)
        try:
            launches = stack.enter_context(cuda(target := options.mufu_target or 90))
        except (ImportError, RuntimeError) as error:
            raise pytest.UsageError(f"--mufu: {error}") from error
        early_config.pluginmanager.register(_Tally(target, launches), "mufu-tally")


class _Tally:
    """The counts travel in the tests' reports, so that they arrive from pytest-xdist's workers."""

    def __init__(self, target: int, unreported: Launches) -> None:
        # It has the work of imports and of collection too.
        self.unreported = unreported
        self.target, self.current, self.total = target, Launches(), Launches()
        self.replayed: dict[str, bool] = {}
        self.warnings: dict[str, str] = {}

    def pytest_report_header(self) -> str:
        return f"mufu: standing in for an {_cards.of(self.target).name} (sm_{self.target})"

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
        self.current = Launches()
        with _launches.counting(self.current):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        report.mufu_launches = len(self.current)
        report.mufu_work = {kind: dict(getattr(self.unreported, kind)) for kind in _KINDS}
        for kind in _KINDS:
            getattr(self.unreported, kind).clear()

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        if report.when == "call" and report.passed and not hasattr(report, "wasxfail"):
            launches = getattr(report, "mufu_launches", 0)
            told = counted(launches, "launch", "es") + " replayed" if launches else "no kernel"
            return "passed", ".", f"PASSED ({told})"
        return None

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" and not report.skipped:
            self.replayed[report.nodeid] = getattr(report, "mufu_launches", 0) > 0
        for kind, names in getattr(report, "mufu_work", {}).items():
            getattr(self.total, kind).update(names)

    def pytest_warning_recorded(self, warning_message: Any, nodeid: str) -> None:
        if issubclass(warning_message.category, KernelWarning):
            self.warnings.setdefault(str(warning_message.message), nodeid)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        def write_list(heading: str, lines: list[str]) -> None:
            shown = lines if terminalreporter.verbosity > 0 else lines[:_LISTED]
            more = [f"and {len(lines) - len(shown):,} more, which -v lists"] * (shown != lines)
            terminalreporter.write_line("\n    ".join([heading, *shown, *more]))

        idle = [test for test, is_replayed in self.replayed.items() if not is_replayed]
        terminalreporter.section("mufu")
        terminalreporter.write_line(
            f"{counted(len(self.replayed) - len(idle), 'test')} launched kernels."
        )
        terminalreporter.write_line(f"{self.total}.")
        if idle:
            cases = Counter(test.partition("[")[0] for test in idle)
            lines = [test + f" ({count} cases)" * (count > 1) for test, count in cases.items()]
            write_list(
                f"{counted(len(idle), 'test')} launched none, so nothing was replayed:", lines
            )
        if self.warnings:
            lines = [f"{test}: {message}" for message, test in self.warnings.items()]
            write_list(f"{counted(len(lines), 'KernelWarning')}, each with its first test:", lines)
