import os
import time

import numpy as np
import pytest
from support import assert_close, noise

import bigfft
from bigfft import _native

SHAPE = (32, 64, 64)


def is_mapped(address):
    with open("/proc/self/maps") as maps:
        spans = [[int(end, 16) for end in line.split()[0].split("-")] for line in maps]
    return any(begin <= address < end for begin, end in spans)


def test_a_result_is_not_recycled_while_any_view_of_it_lives():
    x = noise(SHAPE, np.complex128)
    view = bigfft.fftn(x)[3:].real
    for _ in range(3):
        other = bigfft.fftn(2 * x)
        assert other.flags.c_contiguous and other.flags.writeable and not np.shares_memory(other, view)
    assert_close(view, np.fft.fftn(x)[3:].real)


def test_the_next_result_takes_the_memory_of_one_that_was_freed():
    bigfft.clear_cache()
    first = _native.recycled_bytes(1 << 22)
    first[:] = 7
    del first
    assert (_native.recycled_bytes(1 << 22) == 7).all()
    # Another size frees what waits, so that the two are never held together.
    assert not _native.recycled_bytes(1 << 23).any()
    assert not _native.recycled_bytes(1 << 22).any()


@pytest.mark.parametrize("asked", [False, True])
def test_freed_memory_goes_back_to_the_system(asked):
    address = _native.recycled_bytes(1 << 28).ctypes.data
    if asked:
        bigfft.clear_cache()
    for _ in range(0 if asked else 600):
        if is_mapped(address):
            time.sleep(0.05)
    assert not is_mapped(address)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_keeps_its_results_and_makes_more():
    x = noise(SHAPE, np.complex128)
    kept = bigfft.fftn(x, backend="cpu")
    bigfft.fftn(x, backend="cpu")
    if (child := os.fork()) == 0:
        same = False
        try:
            same = all(np.array_equal(bigfft.fftn(x, backend="cpu"), kept) for _ in range(2))
        finally:
            os._exit(0 if same else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_an_output_beyond_all_memory_is_a_memory_error():
    with pytest.raises(MemoryError):
        bigfft.fftn(np.ones((2, 2, 2)), s=(1 << 15,) * 3)
