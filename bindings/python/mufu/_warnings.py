"""The warning that a result may not be a card's."""


class KernelWarning(UserWarning):
    """A card may give other bits: a kernel did something whose outcome the card leaves open, or
    that is often a mistake, or the assembler's decisions are not all known."""
