"""Names for array types, and arrays that cannot be changed."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# The element type documents intent only: kernels mix 32 and 64 bits.
FloatArray: TypeAlias = NDArray[Any]
IntArray: TypeAlias = NDArray[Any]
BoolArray: TypeAlias = NDArray[Any]
Link: TypeAlias = Callable[[FloatArray], FloatArray]

# The most coordinates that a node is given to plot, or in a database.
MOST_COORDINATES = 16


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a view that refuses writes. Users get these of whatever later answers depend on."""
    if array.flags.writeable:
        array = array.view()
        array.flags.writeable = False
    return array


class ReadOnlyArrays:
    """A base for frozen dataclasses, whose arrays it freezes too."""

    def __post_init__(self) -> None:
        vars(self).update({name: read_only(value) for name, value in vars(self).items() if type(value) is np.ndarray})
