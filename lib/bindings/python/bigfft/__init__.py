"""FFTs too large for the GPU, or for RAM."""

from . import _exit as _exit
from . import _native, files
from ._arguments import Resources
from ._arrays import pinned_zeros
from ._context import Context, Settings, estimate
from ._imaging import correlate, deconvolve, resample
from ._native import gpu_count, next_fast_size, previous_fast_size
from ._pipeline import Pipeline, PipelineArray
from ._plans import ConvolutionPlan, PipelinePlan, Plan
from ._results import ArrayInfo, BudgetTooSmall, FileResult, Memory, Pass, Peak, PowerSpectrum, Report
from ._runner import clear_cache
from ._scipy import ScipyBackend, use_in_scipy
from ._spectral import apply, convolve, poisson, spectrum
from ._spectral import filter as filter
from ._transforms import fftn, ifftn, irfftn, rfftn
from ._trig import dctn, dstn, idctn, idstn

__version__ = _native.version()

# Without `filter`, which `import *` would put in place of the builtin.
__all__ = [
    "ArrayInfo",
    "BudgetTooSmall",
    "Context",
    "ConvolutionPlan",
    "FileResult",
    "Memory",
    "Pass",
    "Peak",
    "Pipeline",
    "PipelineArray",
    "PipelinePlan",
    "Plan",
    "PowerSpectrum",
    "Report",
    "Resources",
    "ScipyBackend",
    "Settings",
    "apply",
    "clear_cache",
    "convolve",
    "correlate",
    "dctn",
    "deconvolve",
    "dstn",
    "estimate",
    "fftn",
    "files",
    "gpu_count",
    "idctn",
    "idstn",
    "ifftn",
    "irfftn",
    "next_fast_size",
    "pinned_zeros",
    "poisson",
    "previous_fast_size",
    "resample",
    "rfftn",
    "spectrum",
    "use_in_scipy",
]
