import tracemalloc

import numpy as np


def noise(shape, dtype=np.float64, seed=0):
    values = np.random.default_rng(seed).standard_normal((2, *shape))
    return np.asarray(values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]).astype(dtype)


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    error = np.linalg.norm((actual - expected).ravel())
    assert error <= 20 * np.finfo(actual.dtype).eps * np.linalg.norm(expected.ravel())


def peak_bytes(call):
    """The most that Python and NumPy held at once during the call."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
