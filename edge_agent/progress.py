"""Progress of slow work, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


def note(text: str) -> None:
    """Print a line to standard error without breaking a progress bar."""
    tqdm.write(text, file=sys.stderr)


@contextmanager
def bar(title: str, total: int, *, in_bytes: bool = False) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar. A log file gets just the title."""
    if not sys.stderr.isatty():
        note(f"{title}…")
    with tqdm(
        desc=title, total=total, unit="B" if in_bytes else "step", unit_scale=in_bytes, disable=None
    ) as meter:
        yield meter.update
