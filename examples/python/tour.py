"""Transforms, plans, fused operations and the SciPy back end, each within a small budget."""

import numpy as np
import scipy.fft

import bigfft

volume = np.random.default_rng(0).standard_normal((96, 80, 64), dtype=np.float32)

print(bigfft.estimate(volume.shape, volume.dtype, device_memory="1M"))
spectrum = bigfft.rfftn(volume, device_memory="1M")
np.testing.assert_allclose(spectrum, np.fft.rfftn(volume), atol=0.01)

# Two plans that share one workspace, on arrays that a GPU copies at full speed.
context = bigfft.Context(device_memory="1M")
forward = context.plan(volume.shape, volume.dtype)
inverse = forward.inverted()
half = bigfft.pinned_zeros(forward.output_shape, forward.output_dtype)
np.testing.assert_allclose(inverse(forward(volume, out=half)), volume, atol=1e-5)

smooth = bigfft.filter(volume, gaussian=2.0, context=context)
shells = bigfft.spectrum(smooth, context=context)
print(f"smoothed, {shells.total[:8].sum() / shells.total.sum():.0%} of the power is in the first 8 shells")

backend = bigfft.use_in_scipy(min_size=0, device_memory="1M")
np.testing.assert_allclose(scipy.fft.rfftn(volume), spectrum, atol=0.01)
print(f"SciPy's calls served: {backend.served}")
