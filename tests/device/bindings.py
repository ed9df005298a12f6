"""Checks the stand-ins against the real bindings: every name, and every call's parameters.

The back end can use only what the stand-ins have, so this checks the back end too. It imports no
more than it must, since `make check-bindings` runs it on libraries that can compute nothing.
"""

import enum
import importlib
import inspect
import re
import sys

from tests.device import fake_cuda, fake_tensorrt

_PROPERTIES = ("name", "major", "minor", "multiProcessorCount")


def _overloads(function):
    """Each signature in a compiled function's docstring: its parameters, and how many are due."""
    for text in re.findall(rf"^(?:\d\. )?{function.__name__}\((.*)\)", function.__doc__, re.M):
        items = [item for item in re.sub(r"<.*?>|\[.*?\]", "", text).split(",") if item]
        names = [re.split("[:=]", item)[0].split()[-1] for item in items]
        yield names, sum("=" not in item for item in items)


def differences(fake, real, place=""):
    """Yields each name that it checks, with what is wrong or else None."""
    made_by_us = {"Builder.", "OnnxParser.", "Runtime.", "ILogger."}
    members = fake.__members__ if isinstance(fake, enum.EnumMeta) else vars(fake)
    for name, ours in members.items():
        if name.startswith("_") and not (name == "__init__" and place in made_by_us):
            continue
        theirs, problem = getattr(real, name, None), None
        if theirs is None:
            problem = "does not exist"
        elif inspect.isclass(ours):
            yield from differences(ours, theirs, f"{place}{name}.")
        elif inspect.isfunction(ours):
            used, found = list(inspect.signature(ours).parameters), list(_overloads(theirs))
            if not any(names[: len(used)] == used and due <= len(used) for names, due in found):
                problem = f"takes {found}, not {used}"
        elif isinstance(ours, int) and not callable(theirs) and not isinstance(theirs, property):
            problem = None if int(theirs) == ours else f"is {int(theirs)}, not {int(ours)}"
        yield f"{place}{name}", problem


def check(trt, cuda):
    fake_tensorrt.NetworkDefinitionCreationFlag = fake_tensorrt._typing_flag(trt.__version__)
    found = dict(differences(fake_tensorrt, trt)) | dict(differences(fake_cuda, cuda))
    for name in _PROPERTIES:
        found[name] = None if hasattr(cuda.cudaDeviceProp, name) else "is no property of a device"
    return len(found), [f"{name} {problem}" for name, problem in found.items() if problem]


if __name__ == "__main__":
    trt, cuda = map(importlib.import_module, (sys.argv[1], "cuda.bindings.runtime"))
    count, problems = check(trt, cuda)
    versions = (
        f"TensorRT {trt.__version__}, cuda-bindings {sys.modules['cuda.bindings'].__version__}"
    )
    print(f"{versions}: {count} names checked, {len(problems)} wrong", *problems, sep="\n")
    sys.exit(bool(problems))
