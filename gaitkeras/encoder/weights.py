"""A Keras model's weights as arrays with names that are unique, and the same in every process."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np


def named_weights(layer: keras.layers.Layer) -> dict[str, Any]:
    """Name every weight, trainable or not, by the layers that lead to it: `branch0.stem_kernel`, for example."""
    found: list[tuple[str, Any]] = []
    kinds: Counter[str] = Counter()
    for child in layer._flatten_layers(include_self=False, recursive=False):
        name, kind = child.name, type(child).__name__.lower().replace("_", "")
        # Keras numbers unnamed layers across the whole process, so they are numbered within their parent instead.
        if re.sub(r"_\d+$", "", name).replace("_", "") == kind:
            name = f"{kind}{kinds[kind]}"
            kinds[kind] += 1
        found += [(f"{name}.{inner}", weight) for inner, weight in named_weights(child).items()]
    below = {id(weight) for _, weight in found}
    found += [(weight.name, weight) for weight in layer.weights if id(weight) not in below]
    if twice := [name for name, count in Counter(name for name, _ in found).items() if count > 1]:
        raise ValueError(f"{layer.name} has two weights called {twice[0]}: give them, or their layers, different names")
    return dict(found)


def arrays_of(model: keras.Model) -> dict[str, np.ndarray]:
    return {name: weight.numpy() for name, weight in named_weights(model).items()}


def assign(model: keras.Model, arrays: Mapping[str, np.ndarray]) -> None:
    """Set the weights that `arrays` names, and leave the others."""
    weights = named_weights(model)
    for name, values in arrays.items():
        weights[name].assign(values)
