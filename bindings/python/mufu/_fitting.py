"""The errors for a library whose insides mufu reaches into, if it is missing or has changed."""

import contextlib
import importlib
from collections.abc import Iterator


class MissingLibraryError(ImportError):
    """One library may ask for another, and the message then stands."""


@contextlib.contextmanager
def fitting(module: str, title: str, tried: tuple[str, ...]) -> Iterator[None]:
    """Explains a failure to find a part of `module`, unless its version is among those `tried`."""
    try:
        version = importlib.import_module(module).__version__
    except ImportError as error:
        advice = f"pip install 'mufu[{module}]'"
        raise MissingLibraryError(f"mufu.{module} needs {title}: {advice}") from error
    try:
        yield
    except (AttributeError, ImportError) as error:
        if version.startswith(tried) or isinstance(error, MissingLibraryError):
            raise
        message = f"{title} {version} does not fit mufu, which was tried with {', '.join(tried)}"
        raise RuntimeError(f"{message}: {error}") from error
