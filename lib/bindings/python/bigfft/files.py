"""Operations from file to file, through disk where the data exceeds `host_memory`.

Keywords mean what the command's options of the same names do. An output appears whole or not at all, and the
same call continues an interrupted run; one with functions of yours does so only with `resume=True`. Axes,
spacing and edges default to what the file says. The opening line and warnings go to the logger "bigfft".
"""

from typing import TYPE_CHECKING

from . import _file_functions
from ._catalogue import COMMANDS
from ._file_functions import *  # noqa: F403

available: bool = bool(COMMANDS)
"""Whether the package was built with file support."""

if not TYPE_CHECKING:  # Without `filter`, which `import *` would put in place of the builtin.
    __all__ = sorted({"available", *_file_functions.__all__} - {"filter"})
