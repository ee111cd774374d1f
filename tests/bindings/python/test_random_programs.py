"""Seeded random programs under random budgets, beside NumPy running the same text."""

import numpy as np
import pytest
from programs import RandomProgram
from support import Lazy

import bigfft


@pytest.mark.parametrize("seed", range(60))
def test_a_random_program_agrees_with_numpy(seed, tmp_path):
    program, random = RandomProgram(seed), np.random.default_rng(seed)
    inputs = {
        name: random.choice([np.asarray, np.asfortranarray, Lazy])(value) if np.ndim(value) else value
        for name, value in program.inputs.items()
    }
    budget = int(2 ** random.uniform(14, 21))
    for _ in range(3):
        resources = {
            "backend": "cpu",
            "host_memory": budget,
            "scratch": tmp_path,
            "threads": random.integers(1, 4),
        }
        try:
            return program.check(
                bigfft.run(program.text, inputs, program.outputs, **program.grid, **resources)
            )
        except bigfft.BudgetTooSmall as refusal:
            assert refusal.smallest > budget
            budget = refusal.smallest
    pytest.fail(f"no budget that was named works:\n{program.text}")
