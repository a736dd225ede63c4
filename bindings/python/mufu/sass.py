"""The bare sine and cosine in turns, and the pre-Volta ones, which no card has checked."""

from ._catalog import functions as _functions

globals().update(_functions("sass"))
