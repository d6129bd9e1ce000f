"""The holes of a space, counted and named."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topology:
    """What kind of space the largest component fills.

    Attributes:
        betti: The numbers of pieces, of loops, of voids and so on, up to the dimension; None if the data cannot tell.
        name: Such as "disc", "sphere" or "torus"; None unless one is clear.
        in_words: The finding, or why there is none.
    """

    betti: tuple[int, ...] | None
    name: str | None
    in_words: str
