"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of each kernel's gradients."""

import math
from typing import Any

import keras
from keras import ops

# The share of the mean gradient that each step keeps.
MOMENTUM = 0.9
# The share of a kernel's covariances and second moments that each step keeps.
MEMORY = 0.98
# The same share for the second moments of weights that are not kernels.
ADAM_MEMORY = 0.99
# The weight decay of kernels.
DECAY = 0.05
# With this gain a kernel's entries move by about the learning rate, as they would under Adam.
GAIN = 30
# Weights that are not kernels move at this share of the kernels' rate.
ADAM_SHARE = 0.15
# The bases are renewed once in this many steps, since renewing them costs about a fifth of a step.
BASIS_EVERY = 40
# They are also renewed in each of this many first steps, while the covariances change fastest.
EARLY_STEPS = 4


class Soap(keras.optimizers.Optimizer):
    """Kernels take steps of a fixed length and decay. Other weights follow Adam, at a share of the rate."""

    def build(self, variables: list[Any]) -> None:
        if self.built:
            return
        super().build(variables)
        self.means, self.squares, self.covariances, self.bases = [], [], [], []
        for variable in variables:
            sides = (math.prod(variable.shape[:-1]), variable.shape[-1]) if variable.name.endswith("kernel") else ()
            self.means.append(self.add_variable(sides or variable.shape))
            self.squares.append(self.add_variable(sides or variable.shape))
            self.covariances.append([self.add_variable((side, side)) for side in sides])
            self.bases.append([self.add_variable((side, side), "identity") for side in sides])

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        gradient = ops.reshape(gradient, self.means[index].shape)
        mean = MOMENTUM * self.means[index] + (1 - MOMENTUM) * gradient
        self.assign(self.means[index], mean)
        if self.bases[index]:
            step = ops.reshape(self._direction(index, gradient, mean), variable.shape) + DECAY * variable
        else:
            square = ADAM_MEMORY * self.squares[index] + (1 - ADAM_MEMORY) * gradient * gradient
            self.assign(self.squares[index], square)
            count = ops.cast(self.iterations + 1, "float32")
            step = ADAM_SHARE / (1 - MOMENTUM**count) * mean * ops.rsqrt(square / (1 - ADAM_MEMORY**count) + 1e-16)
        self.assign_sub(variable, GAIN * learning_rate * step)

    def _direction(self, index: int, gradient: Any, mean: Any) -> Any:
        products = ops.matmul(gradient, ops.transpose(gradient)), ops.matmul(ops.transpose(gradient), gradient)
        covariances = [
            MEMORY * old + (1 - MEMORY) * new for old, new in zip(self.covariances[index], products, strict=True)
        ]
        state = [ops.convert_to_tensor(part) for part in (*self.bases[index], self.squares[index])]
        is_due = ops.logical_or(self.iterations % BASIS_EVERY == 0, self.iterations < EARLY_STEPS)
        left, right, square = ops.cond(is_due, lambda: _renewed(covariances, state), lambda: state)

        def rotated(matrix: Any) -> Any:
            return ops.matmul(ops.matmul(ops.transpose(left), matrix), right)

        square = MEMORY * square + (1 - MEMORY) * ops.square(rotated(gradient))
        stored = [*self.covariances[index], *self.bases[index], self.squares[index]]
        for variable, value in zip(stored, [*covariances, left, right, square], strict=True):
            self.assign(variable, value)
        direction = ops.matmul(ops.matmul(left, rotated(mean) * ops.rsqrt(square + 1e-24)), ops.transpose(right))
        return direction * ops.rsqrt(ops.sum(direction * direction) / direction.shape[1] + 1e-12)


def _renewed(covariances: list[Any], state: list[Any]) -> list[Any]:
    """Take one step of power iteration on each basis, keeping the second moments in step with its order."""
    *bases, square = state
    renewed = []
    for axis, (covariance, basis) in enumerate(zip(covariances, bases, strict=True)):
        moved = ops.matmul(covariance, basis) + 1e-12 * basis
        order = ops.argsort(-ops.sum(basis * moved, 0))
        square = ops.take(square, order, axis)
        renewed.append(ops.qr(ops.take(moved, order, 1))[0])
    return [*renewed, square]
