"""The SOAP optimiser."""

import keras
import numpy as np
import tensorflow as tf

from gaitkeras.training.soap import ADAM_SHARE, GAIN, Soap

RANDOM = np.random.default_rng(0)
# The inputs of a regression whose columns are strongly correlated, along directions that are not the axes.
INPUTS = (RANDOM.normal(size=(64, 8)) * np.logspace(0, -2, 8) @ np.linalg.qr(RANDOM.normal(size=(8, 8)))[0]).astype("f")
TRUTH = RANDOM.normal(size=(8, 4)).astype("f")


def fitted(optimiser, steps=150):
    kernel = keras.Variable(np.zeros((8, 4), "f"), name="kernel")
    optimiser.build([kernel])
    curvature = tf.constant(INPUTS.T @ INPUTS)
    step = tf.function(lambda: optimiser.apply([curvature @ (kernel - TRUTH)], [kernel]), autograph=False)
    for _ in range(steps):
        step()
    return kernel.numpy()


def falling(rate):
    return keras.optimizers.schedules.PolynomialDecay(rate, 150, 0)


def test_it_solves_a_badly_conditioned_problem_far_better_than_adam():
    def error(optimiser):
        return np.linalg.norm(fitted(optimiser) - TRUTH) / np.linalg.norm(TRUTH)

    ours = error(Soap(falling(1e-2)))
    assert ours < 0.1
    assert ours < min(error(keras.optimizers.Adam(falling(rate))) for rate in (0.03, 0.3)) / 2


def test_a_kernels_step_has_a_fixed_length_whatever_the_gradients_size():
    for size in (1e-3, 1e3):
        kernel = keras.Variable(np.zeros((8, 4), "f"), name="kernel")
        Soap(0.01).apply([tf.constant(size * TRUTH)], [kernel])
        np.testing.assert_allclose(np.linalg.norm(kernel), 0.01 * GAIN * 4**0.5, rtol=1e-4)


def test_other_weights_follow_adam():
    ours, theirs = (keras.Variable([1.0, -2.0], name="bias") for _ in range(2))
    soap, adam = Soap(0.01), keras.optimizers.Adam(0.01 * GAIN * ADAM_SHARE, beta_2=0.99)
    for _ in range(5):
        soap.apply([ours * ours], [ours])
        adam.apply([theirs * theirs], [theirs])
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)
