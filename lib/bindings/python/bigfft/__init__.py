"""FFTs too large for the GPU, or for RAM."""

import typing as _typing

from . import _exit as _exit
from . import _native
from . import files as files
from ._arguments import Resources as Resources
from ._arrays import pinned_zeros as pinned_zeros
from ._context import Context as Context
from ._context import Settings as Settings
from ._context import estimate as estimate
from ._formulas import PipelineArray as PipelineArray
from ._functions import *  # noqa: F403
from ._native import gpu_count as gpu_count
from ._native import next_fast_size as next_fast_size
from ._native import previous_fast_size as previous_fast_size
from ._pipeline import Pipeline as Pipeline
from ._planners import *  # noqa: F403
from ._plans import PipelinePlan as PipelinePlan
from ._plans import Plan as Plan
from ._program_plans import ProgramPlan as ProgramPlan
from ._programs import estimate_program as estimate_program
from ._programs import run as run
from ._results import ArrayInfo as ArrayInfo
from ._results import BudgetTooSmall as BudgetTooSmall
from ._results import Engine as Engine
from ._results import FileResult as FileResult
from ._results import Memory as Memory
from ._results import Pass as Pass
from ._results import Report as Report
from ._runner import clear_cache as clear_cache
from ._scipy import ScipyBackend as ScipyBackend
from ._scipy import use_in_scipy as use_in_scipy
from ._spellings import Peak as Peak
from ._spellings import PowerSpectrum as PowerSpectrum
from ._spellings import Shifts as Shifts
from ._transforms import *  # noqa: F403

__version__ = _native.version()

if not _typing.TYPE_CHECKING:  # Without `filter`, which `import *` would put in place of the builtin.
    __all__ = sorted({name for name in dir() if not name.startswith("_")} - {"filter"})
