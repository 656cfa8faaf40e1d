"""Stand-ins for packages.

A stand-in answers any call with another one. A thread stops at a call that needs a GPU, and
wherever it needs a real value, so no decision of the program rests on a made-up one.
"""

from __future__ import annotations

import functools
import importlib.abc
import importlib.machinery
import importlib.metadata
import re
import sys
import types
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..machine.kernel import kernel
from . import stops
from .torch_answers import ANSWERS, GPU_CALL

_VERSION = "99.0.0"
# Programs probe for these to find out which accelerator they have.
_ABSENT = {f"torch.{name}" for name in ("npu", "hpu", "xpu", "mlu", "musa", "gcu", "sdaa")}
_DTYPE = re.compile(r"torch\.(bool|(u?int|b?float|complex)(?P<bits>8|16|32|64|128)(_\w+)?)")
_OPERATORS = (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "matmul",
    "and",
    "or",
    "xor",
)


@dataclass(frozen=True)
class Device:
    type: str
    index: int | None

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"


def _device(name: object, index: int | None = None) -> Device:
    kind, _, number = (f"cuda:{name}" if isinstance(name, int) else str(name)).partition(":")
    return Device(kind, int(number) if number else index)


def _device_capability(*_: object) -> tuple[int, int]:
    """Packages unpack it as they are imported, to choose among kernels that will never run."""
    return (8, 0) if kernel.current.imports else stops.park("torch.cuda.get_device_capability")


_KNOWN: dict[str, Callable[..., Any]] = {
    **ANSWERS,
    "torch.device": _device,
    "torch.cuda.get_device_capability": _device_capability,
    "torch.is_tensor": lambda _: False,
    "torch.library.infer_schema": lambda *_, **__: "() -> ()",  # It is no decorator.
}


def _names_a_gpu(value: object) -> bool:
    return isinstance(value, str | Device) and str(value).partition(":")[0] == "cuda"


def _needs_value(during_imports: Any) -> Callable[..., Any]:
    def method(self: StandIn, *_: object) -> Any:
        return during_imports if kernel.current.imports else stops.park(self._path)

    return method


class StandIn:
    def __init__(self, path: str, is_result: bool = False) -> None:
        self._path, self._is_result = path, is_result
        self.__name__ = self.__qualname__ = path.rpartition(".")[2]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("_path", "_is_result"):
            raise AttributeError(name)
        if name == "itemsize" and (dtype := _DTYPE.fullmatch(self._path)):
            return int(dtype["bits"] or 8) // 8
        return _stand_in(f"{self._path}.{name}", self._is_result)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        path = self._path
        if path in _KNOWN and not self._is_result:
            return _KNOWN[path](*arguments, **keywords)
        if len(arguments) == 1 and isinstance(arguments[0], types.FunctionType | type):
            return arguments[0]  # It is used as a decorator.
        if not kernel.current.imports:
            holds_devices = kernel.current.process.locals.get("devices")
            if (
                GPU_CALL.match(path)
                or any(map(_names_a_gpu, (*arguments, *keywords.values())))
                or (holds_devices and not path.startswith("torch."))
            ):
                stops.park(path)
            stops.note_faked(path)
        return _stand_in(path, True)

    def __mro_entries__(self, _: tuple[object, ...]) -> tuple[type]:
        return (_base_class(self._path),)

    def __get_pydantic_core_schema__(self, *_: object) -> dict[str, str]:
        """As the type of a field, it admits any value."""
        return {"type": "any"}

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, _base_class(self._path))

    def __subclasscheck__(self, value: type) -> bool:
        return _base_class(self._path) in getattr(value, "__mro__", ())

    def __bool__(self) -> bool:
        return bool(_needs_value(False)(self)) if self._is_result else True

    def __eq__(self, other: object) -> Any:
        return (
            self._derive()
            if self._is_result and isinstance(other, int | float | str)
            else self is other
        )

    def __hash__(self) -> int:
        return hash(self._path)

    def _derive(self, *_: object) -> Any:
        return _stand_in(self._path, True)

    __getitem__ = __neg__ = __invert__ = __lt__ = __le__ = __gt__ = __ge__ = __enter__ = _derive
    __iter__ = _needs_value(iter(()))
    __len__ = __int__ = __index__ = _needs_value(0)
    __float__ = _needs_value(0.0)
    __contains__ = _needs_value(False)

    def __setitem__(self, *_: object) -> None:
        pass

    __exit__ = __setitem__

    def __format__(self, _: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return f"<StandIn {self._path}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _stand_in, (self._path, self._is_result)


for _name in _OPERATORS:
    setattr(StandIn, f"__{_name}__", StandIn._derive)
    setattr(StandIn, f"__r{_name}__", StandIn._derive)


@functools.cache
def _stand_in(path: str, is_result: bool = False) -> Any:
    package, _, name = path.rpartition(".")
    if name.endswith(("Error", "Exception", "Warning")):
        return type(
            name, (Warning if name.endswith("Warning") else Exception,), {"__module__": package}
        )
    # Chains of calls on results would make names without end.
    return StandIn(path if path.count(".") < 12 else f"{path.partition('.')[0]}.{name}", is_result)


@functools.cache
def _base_class(path: str) -> type:
    """For the program's own subclasses, whose code runs."""
    result = _stand_in(path, True)
    methods = {
        "__init__": lambda *_, **__: None,
        "__init_subclass__": lambda *_, **__: None,
        "__class_getitem__": lambda cls, _: cls,
        "__getattr__": lambda _, name: getattr(result, name),
        "__call__": lambda _, *arguments, **keywords: result(*arguments, **keywords),
    }
    if path == "torch.autograd.Function":
        methods["apply"] = result.apply  # It is read from the class, at imports.
    return type(path.rpartition(".")[2], (), methods)


class _Distribution(importlib.metadata.Distribution):
    def __init__(self, name: str) -> None:
        self._name = name

    def read_text(self, filename: str) -> str | None:
        return f"Name: {self._name}\nVersion: {_VERSION}\n" if filename == "METADATA" else None

    def locate_file(self, path: Any) -> Any:
        return path


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, packages: Iterable[str]) -> None:
        self._prefixes = tuple(f"{package}." for package in packages)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> importlib.machinery.ModuleSpec | None:
        is_stubbed = f"{name}.".startswith(self._prefixes) and name not in _ABSENT
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_stubbed else None

    def find_distributions(self, context: Any = None) -> list[_Distribution]:
        name = getattr(context, "name", None) or ""
        return [_Distribution(name)] if f"{name.replace('-', '_')}." in self._prefixes else []

    def exec_module(self, module: types.ModuleType) -> None:
        def look_up(name: str) -> Any:
            path = f"{module.__name__}.{name}"
            if name.startswith("__") or path in _ABSENT:
                raise AttributeError(name)
            return _stand_in(path)

        vars(module).update(__getattr__=look_up, __version__=_VERSION)


def install(packages: Iterable[str]) -> None:
    sys.meta_path.insert(0, _Finder(packages))
