"""The warnings that a result may not be a card's."""

import warnings


class KernelWarning(UserWarning):
    """A card may give other bits: a kernel did something whose outcome the card leaves open, or
    that is often a mistake, or the assembler's decisions are not all known."""


def warn_of_time() -> None:
    message = "this time is the CPU's under mufu, and means nothing for a card"
    warnings.warn(message, stacklevel=3)
