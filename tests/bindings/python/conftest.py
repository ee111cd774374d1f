import contextlib

# First, or h5py takes the Blosc filter that netCDF4 brings for another copy of HDF5.
with contextlib.suppress(ImportError):
    import hdf5plugin  # noqa: F401
