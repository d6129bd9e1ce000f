"""Names for array types."""

from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

# The element type documents intent only: kernels mix 32 and 64 bits.
FloatArray: TypeAlias = NDArray[Any]
IntArray: TypeAlias = NDArray[Any]
BoolArray: TypeAlias = NDArray[Any]
Link: TypeAlias = Callable[[FloatArray], FloatArray]
