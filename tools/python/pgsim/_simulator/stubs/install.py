import importlib.util
import sys
from collections.abc import Sequence

from ..machine.modules import after_import
from . import real_torch, stand_ins


def install(packages: Sequence[str]) -> None:
    if "uvloop" in packages:
        del sys.modules["uvloop"]  # The machine hides it, but some packages cannot do without.
    keeps_torch = "torch" in packages and importlib.util.find_spec("torch") is not None
    stand_ins.install([package for package in packages if package != "torch" or not keeps_torch])
    if keeps_torch:
        after_import("torch", real_torch.stop_at_gpu_calls)
    elif "torch" not in packages:
        after_import("torch", real_torch.refuse_process_groups)
