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


class Lazy:
    """An array that has only a shape, a type and slicing, and notes the boxes that are asked for."""

    def __init__(self, values, chunks=None):
        self.values, self.shape, self.dtype, self.chunks = values, values.shape, values.dtype, chunks
        self.boxes = []

    def __getitem__(self, index):
        self.boxes.append(index)
        return self.values[index].copy()

    def __setitem__(self, index, part):
        self.boxes.append(index)
        self.values[index] = part

    def largest_box(self):
        return max(self.values[index].nbytes for index in self.boxes)
