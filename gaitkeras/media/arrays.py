"""OpenGait's `.pkl` files, read without running anything that they name."""

import io
import pickle
from typing import Any

import numpy as np

from gaitkeras.errors import GaitError, Refused, first_line


class _Recipe:
    """Stands in for a numpy constructor, and only notes what it was given."""

    arguments: tuple[Any, ...] = ()
    state: tuple[Any, ...] = ()

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.state = state


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy" and name in ("_reconstruct", "_frombuffer", "ndarray", "dtype"):
            return type(name, (_Recipe,), {})
        if (module, name) == ("_codecs", "encode"):  # How protocol 2 spells bytes.
            return lambda text, _: text.encode("latin1")
        raise Refused(f"it names {module}.{name}, and only a numpy array may be pickled")


def load_frames(content: bytes) -> np.ndarray:
    """Return the pickled array of masks, as (frames, rows, columns)."""
    try:
        recipe = _ArrayUnpickler(io.BytesIO(content)).load()
        if recipe.state:
            _, shape, dtype, fortran, buffer = recipe.state
            order: Any = "F" if fortran else "C"
        else:
            buffer, dtype, shape, order = recipe.arguments[:4]
        element = np.dtype(dtype.arguments[0]).newbyteorder(dtype.state[1])
        frames = np.frombuffer(buffer, element).reshape(shape, order=order)
    except GaitError:
        raise
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise GaitError(f"not a whole pickled array ({first_line(error)})") from error
    if frames.ndim != 3 or frames.size == 0 or frames.dtype.kind not in "biuf":
        raise GaitError(f"holds {frames.dtype} of shape {frames.shape}, not masks of shape (frames, rows, columns)")
    return np.ascontiguousarray(frames)
