#!python
"""The `bigfft` command as pip installs it: starts the program that lies in the package."""

import importlib.util
import os
import signal
import sys

# Finding the package does not import it, and so does not wait for NumPy.
package = importlib.util.find_spec("bigfft")
if package is None or package.origin is None:
    sys.exit("bigfft: cannot find the package bigfft; put its folder on PYTHONPATH")

# Python ignores these, and the program would inherit that.
for number in signal.SIGPIPE, signal.SIGXFSZ:
    signal.signal(number, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(package.origin), "bigfft"), sys.argv)
