"""The interpreter ends cleanly whatever its daemon threads are doing."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import bigfft

# `linger` is dropped during finalisation, and gives the threads time to ask for the GIL then.
SCRIPT = """
import atexit, sys, threading, time
import numpy as np

atexit.register(lambda: print(bigfft.fftn([1, 1])[0].real))
import bigfft

class Linger:
    def __del__(self, sleep=time.sleep):
        sleep(0.1)

def work():
    while True:
        {call}
        started.set()

def hang(*_):
    started.set()
    threading.Event().wait()

x, started, sys.linger = np.ones((64, 64, 64), "c8"), threading.Event(), Linger()
{prepare}
threading.Thread(target=work, daemon=True).start()
assert started.wait(60)
"""
needs_files = pytest.mark.skipif(not bigfft.files.available, reason="built without file support")


@pytest.mark.parametrize(
    ("prepare", "call"),
    [
        ("", "bigfft.fftn(x)"),
        ("", "bigfft.apply(x, lambda tile, _: 2 * tile, threads=2, device_memory='64K')"),
        ("", "bigfft.Context().plan(x.shape, x.dtype)"),
        ("", "bigfft.estimate(x.shape, x.dtype)"),
        (
            "bigfft._exit.PATIENCE_SECONDS = 0.1",
            "bigfft.fftn(x, context=bigfft.Context(backend='cpu'), progress=hang)",
        ),
        pytest.param(
            "bigfft.files.generate('v.h5', x.shape)",
            "bigfft.files.transform('v.h5', force=True)",
            marks=needs_files,
        ),
    ],
    ids=["fftn", "apply", "contexts", "estimate", "stuck callback", "files"],
)
def test_a_daemon_thread_does_not_spoil_the_exit(tmp_path, prepare, call):
    ended = subprocess.run(
        [sys.executable, "-c", SCRIPT.format(prepare=prepare, call=call)],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "2.0\n", "")
