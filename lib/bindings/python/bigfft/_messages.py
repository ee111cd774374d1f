"""The library's messages about files, which name the command's options, in Python's terms."""

import errno
import re
from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")


def reworded(message: str) -> str:
    """Puts `out_dataset` for --out-dataset, and `other` for --with."""
    message = re.sub(r"(?<!\S)--with\b", "--other", message)
    return re.sub(
        r"(?<!\S)--([a-z][a-z-]*)(?=[\s,;:]|$)", lambda name: f"`{name[1].replace('-', '_')}`", message
    )


def call_reworded(native_function: Callable[..., _T], *arguments: Any) -> _T:
    try:
        return native_function(*arguments)
    except (ValueError, OSError) as error:
        from_a_callback = error.__traceback__ is not None and error.__traceback__.tb_next is not None
        if from_a_callback:
            raise
        # Only the library knows an output's default name, and it has no exception type for this refusal.
        if taken := re.fullmatch(r"(.*) exists; .*--force", str(error), re.DOTALL):
            raise FileExistsError(
                errno.EEXIST, "File exists, and only force=True replaces it", taken[1]
            ) from None
        error.args = (reworded(str(error)), *error.args[1:])
        raise
