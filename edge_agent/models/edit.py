"""Changes a bundle in place. New files get new names, and the manifest is switched over last."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from edge_agent.files import locked, sync, writing
from edge_agent.models.bundle import Bundle, Form, Stored

_ADDED_LATER = re.compile(r"(probe|\w+\.(int8|qdq)(-\d+)?|head-\d+)\.(onnx|weights)")


class Edit:
    """Pending changes to a bundle. `bundle` shows them at once; other readers, once it is saved."""

    def __init__(self, folder: Path) -> None:
        self.bundle = Bundle(folder)
        self._taken = set(self.bundle.manifest.files)

    def new_graph(self, stem: str) -> Path:
        """Reserve and return an unused path in the bundle, `<stem>-<n>.onnx`."""
        name = next(name for n in count(1) if (name := f"{stem}-{n}.onnx") not in self._taken)
        self._taken.add(name)
        return self.bundle.folder / name

    def remove(self, part: str, precision: str) -> None:
        """Remove a part's form at `precision` from the manifest, if it has one."""
        manifest = self.bundle.manifest
        if old := manifest.parts.get(part, {}).pop(precision, None):
            for name in old.files:
                del manifest.files[name]
            if not manifest.parts[part]:
                del manifest.parts[part]

    def put(self, part: str, precision: str, form: Form) -> None:
        """Add `form`, whose files are already written, replacing the part's form at `precision`."""
        self.remove(part, precision)
        self.bundle.manifest.parts.setdefault(part, {})[precision] = form
        for name in form.files:
            sync(self.bundle.folder / name)
            self.bundle.manifest.files[name] = Stored.of(self.bundle.folder / name)


@contextmanager
def editing(folder: Path) -> Iterator[Edit]:
    """Lock a bundle and yield an Edit. Save the manifest if the block succeeds."""
    with locked(folder), writing(folder):
        edit = Edit(folder)
        try:
            yield edit
            edit.bundle.manifest.save(folder)
        finally:
            # What the manifest on disk does not list was replaced, refused or half-written.
            listed = Bundle(folder).manifest.files
            for file in folder.iterdir():
                if _ADDED_LATER.fullmatch(file.name) and file.name not in listed:
                    file.unlink()
