"""Runs the built command in the current folder."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

UNCHANGED = "filter", "--gaussian", 0


def run(*words, status=0, ranks=0, **variables):
    if ranks and "BIGFFT_LAUNCHER" not in os.environ:
        pytest.skip("built without MPI")
    launcher = [os.environ["BIGFFT_LAUNCHER"], "-n", ranks] if ranks else []
    command = [str(word) for word in (*launcher, os.environ["BIGFFT"], *words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=os.environ | variables)
    assert status is None or done.returncode == status, done.stderr
    return done


def with_fault(fault, at):
    return {
        "LD_PRELOAD": os.environ["BIGFFT_FAULTS"],
        "FAULT": fault,
        "FAULT_AT": str(at),
        "FAULT_LOG": "calls",
    }


def refusal(*words):
    before = set(os.listdir())
    message = run(*words, "--quiet", status=2).stderr
    assert set(os.listdir()) == before
    return message


def info(path, *words):
    return json.loads(run("info", "--in", path, *words, "--report", "-").stdout)["arrays"]


def values(shape, dtype="f4"):
    """Whole numbers that every type holds."""
    random = np.random.default_rng(len(shape))
    real, imaginary = random.integers(0 if np.dtype(dtype).kind in "ub" else -100, 100, (2, *shape))
    kind = np.dtype(dtype).kind
    return (real + 1j * imaginary if kind == "c" else real % 2 if kind == "b" else real).astype(dtype)


def save(x, path="in.h5", attributes=(), **layout):
    with h5py.File(path, "w") as file:
        file.create_dataset("data", data=x, **layout).attrs.update(attributes)
    return path


def load(path="out.h5"):
    with h5py.File(path) as file:
        return file["data"][...]


def assert_close(got, expected, tolerance=1e-5):
    assert got.shape == expected.shape
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * np.abs(expected.astype(complex)).max())


def assert_reads(path, expected, *words, ranks=0):
    """Returns what the command said."""
    job = "--in", path, "--axes", -1, "--out", "seen.npy", "--precision", "double", "--force"
    said = run(*UNCHANGED, *job, *words, ranks=ranks).stderr
    assert_close(np.load("seen.npy"), np.asarray(expected), 1e-12)
    return said


def cut(path, keep):
    Path(path).write_bytes(Path(path).read_bytes()[:keep])
    return path
