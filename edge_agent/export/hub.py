"""Downloads from the Hugging Face hub into its usual cache, which resumes and never half-writes."""

import errno
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import huggingface_hub as hub
from huggingface_hub import constants, errors

from edge_agent.errors import AgentError, InputError, brief
from edge_agent.export.checkpoint import require_real_file
from edge_agent.files import require_space, write_error
from edge_agent.progress import note

_TIMEOUT_S = 20


class NotServed(AgentError):
    """The hub cannot be reached, or refuses to serve this model."""


class UnknownModel(NotServed, InputError):
    """The hub has no such model or file, or none that this user may download."""


def is_hub_name(name: str) -> bool:
    """Return True if `name` has the form `owner/model`.

    If `owner` exists in the working folder, `name` is taken for a path, perhaps a mistyped one.
    """
    looks_right = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII)
    return bool(looks_right) and not os.path.exists(name.split("/")[0])


def _refusal(name: str, error: Exception) -> AgentError:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.EROFS):
        return write_error(constants.HF_HUB_CACHE, error)
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return UnknownModel(
            f"{name}: is neither a folder nor a model that the hub gives us; "
            "check the name, or set HF_TOKEN if it needs an account"
        )
    return NotServed(
        f"{name}: cannot be downloaded ({brief(error, 100)}); connect to the network once, "
        "or prepare it on another machine (a bundle is passed with --model)"
    )


def download(name: str, patterns: Sequence[str], check: Callable[[Path], object] = str) -> Path:
    """Download the files of the model `name` that match `patterns`, and return their folder.

    Offline, the cache is used if it has the first of `patterns` and `check` finds it complete.
    """
    hub.logging.set_verbosity_error()  # its warnings would bury our one line
    try:
        siblings = hub.model_info(name, timeout=_TIMEOUT_S, files_metadata=True).siblings
    except Exception as error:  # HTTP libraries differ between versions of the client
        first = hub.try_to_load_from_cache(name, patterns[0])
        if isinstance(first, str):
            with suppress(InputError):
                check(folder := Path(first.removesuffix(patterns[0])))
                return folder
        raise _refusal(name, error) from error
    files = [f for f in siblings or [] if any(fnmatch(f.rfilename, each) for each in patterns)]
    if not files:
        raise UnknownModel(f"{name}: has no {patterns[0]} on the hub; check the name")
    missing = [f for f in files if not hub.try_to_load_from_cache(name, f.rfilename)]
    require_space(Path(constants.HF_HUB_CACHE), sum(file.size or 0 for file in missing))
    if any(file.rfilename.endswith((".safetensors", ".onnx")) for file in missing):
        note(f"Downloading {name}…")
    try:
        paths = [hub.hf_hub_download(name, file.rfilename) for file in files]
    except Exception as error:
        raise _refusal(name, error) from error
    return Path(paths[0].removesuffix(files[0].rfilename))


def cached(name: str, files: Sequence[str]) -> Path | None:
    """Return the cache folder that holds these `files` of a model, or None if any is missing."""
    found = [hub.try_to_load_from_cache(name, file) for file in files]
    whole = all(isinstance(path, str) for path in found)
    return Path(str(found[0]).removesuffix(files[0])) if whole else None


def cached_or_download(name: str, files: Sequence[str]) -> Path:
    """Return the folder that holds these `files` of a model, using the network only if needed."""
    if folder := cached(name, files):
        return folder

    def check(folder: Path) -> None:
        for file in files:
            require_real_file(folder / file)

    folder = download(name, files, check)
    if missing := [file for file in files if not (folder / file).exists()]:
        raise UnknownModel(f"{name}: has no {missing[0]} on the hub; check the name")
    return folder
