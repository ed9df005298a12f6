"""An offline agent for kiosks that watches, and speaks up by itself.

The public surface is the command line, its events and its file formats (docs/developing.md).
This package's modules are internal.
"""

__version__ = "0.1.0"
