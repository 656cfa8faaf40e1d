"""Module state of each process's own.

The user's modules are imported anew by each process, as on a cluster. That costs too much for
installed packages. Of those that use Ray, the variables that functions assign to are kept apart
instead, and the others are shared.
"""

from __future__ import annotations

import functools
import importlib._bootstrap as bootstrap
import importlib.machinery
import os
import re
import sys
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

from . import guard
from .kernel import kernel
from .process import Attributes, keep_apart
from .sites import Author, author_of

_GLOBALS = re.compile(rb"^[ \t]+global ([\w, ]+)", re.MULTILINE)
_CLASS_ATTRIBUTES = re.compile(rb"^[ \t]+(cls|_?[A-Z]\w+)\.(\w+) [+-]?= ", re.MULTILINE)
_MODULE_ATTRIBUTES = re.compile(rb"^[ \t]+(\w+(?:\.\w+)+)\.(\w+) = ", re.MULTILINE)
_MOST_CACHING_PROCESSES = 1024

# Each runs once, when its module has been imported.
_hooks: dict[str, list[Callable[[Any], None]]] = {}
_ray_users = {"ray"}
_kept_apart: set[tuple[str, str]] = set()
_sources: dict[str, list[ModuleType]] = {}  # Of packages that are not yet known to use Ray.
_code: dict[tuple[str, float], CodeType | None] = {}
# The shared modules that were asked for from outside any other, with the environment of that
# moment.
outermost_imports: list[tuple[str, dict[str, str]]] = []


def after_import(name: str, hook: Callable[[Any], None]) -> None:
    if sys.modules.get(name) is not None:
        hook(sys.modules[name])
    else:
        _hooks.setdefault(name, []).append(hook)


def _is_users(spec: importlib.machinery.ModuleSpec) -> bool:
    if spec.origin is None or not spec.has_location:
        return any(
            author_of(folder)[0] is Author.USER for folder in spec.submodule_search_locations or ()
        )
    return spec.origin.endswith(".py") and author_of(spec.origin)[0] is Author.USER


def _source_of(module: ModuleType) -> bytes:
    path = vars(module).get("__file__") or ""
    if not path.endswith(".py") or not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read()


def _keep_variable_apart(name: str, module: ModuleType) -> None:
    if (module.__name__, name) not in _kept_apart:
        _kept_apart.add((module.__name__, name))
        keep_apart(vars(module), name)


def _keep_others_variables_apart(source: bytes, package: str) -> None:
    """Those that it assigns to by their full names, such as `package.module.variable`."""
    for path, name in sorted(set(_MODULE_ATTRIBUTES.findall(source))):
        if (owner := path.decode()).partition(".")[0] == package:
            hook = functools.partial(_keep_variable_apart, name.decode())
            module = sys.modules.get(owner)
            if module is None or getattr(module.__spec__, "_initializing", False):
                _hooks.setdefault(owner, []).append(hook)
            else:
                hook(module)


def _keep_variables_apart(module: ModuleType) -> None:
    source, variables = _source_of(module), vars(module)
    _keep_others_variables_apart(source, module.__name__.partition(".")[0])
    if b"global " in source:
        for name in sorted(
            {name.strip() for names in _GLOBALS.findall(source) for name in names.split(b",")}
        ):
            _keep_variable_apart(name.decode(), module)
    classes = [
        value
        for value in variables.values()
        if type(value).__mro__[-2:-1] == (type,) and value.__module__ == module.__name__
    ]
    for owner, attribute in sorted(set(_CLASS_ATTRIBUTES.findall(source))) if classes else ():
        for cls in classes:
            if (
                owner.decode() in ("cls", cls.__name__)
                and attribute.decode() in vars(cls)
                and not attribute.startswith(b"__")
            ):
                keep_apart(Attributes(cls), attribute.decode())


def _note_shared(module: ModuleType) -> None:
    package = module.__name__.partition(".")[0]
    if package in _ray_users:
        _keep_variables_apart(module)
    elif author_of(vars(module).get("__file__") or "<frozen")[0] is Author.PACKAGE:
        _sources.setdefault(package, []).append(module)
        if "ray" in sys.modules and any(_is_of_ray(value) for value in vars(module).values()):
            _ray_users.add(package)
            for earlier in _sources.pop(package):
                _keep_variables_apart(earlier)


def _is_of_ray(value: object) -> bool:
    return type(value) is ModuleType and (
        value.__name__ == "ray" or value.__name__.startswith("ray.")
    )


def _loading(load: Callable[[Any], ModuleType]) -> Callable[[Any], ModuleType]:
    def load_unlocked(spec: importlib.machinery.ModuleSpec) -> ModuleType:
        fiber, is_users = kernel.current, _is_users(spec)
        if is_users:
            fiber.process.modules[spec.name] = None
        elif not fiber.imports_shared:
            outermost_imports.append(
                (spec.name, dict(os.environ) if fiber.process.is_driver else {})
            )
        was_shared, fiber.imports_shared = fiber.imports_shared, not is_users
        fiber.imports += 1
        try:
            module = load(spec)
            for hook in _hooks.pop(spec.name, ()):
                hook(module)
            if not is_users and isinstance(module, ModuleType):
                _note_shared(module)
            return module
        finally:
            fiber.imports -= 1
            fiber.imports_shared = was_shared

    return load_unlocked


class _NoLock:
    """Only one thread runs at a time, and two processes may be importing a module of one name."""

    def acquire(self) -> None:
        pass

    release = acquire


def _compiling_once(get_code: Callable[..., CodeType | None]) -> Callable[..., CodeType | None]:
    def cached(loader: importlib.machinery.SourceFileLoader, name: str) -> CodeType | None:
        if author_of(loader.path)[0] is not Author.USER:
            return get_code(loader, name)
        key = (loader.path, os.path.getmtime(loader.path))
        if key not in _code:
            _code[key] = get_code(loader, name)
        return _code[key]

    return cached


def _caching_installed_code(set_data: Callable[..., None]) -> Callable[..., None]:
    def write(
        loader: importlib.machinery.SourceFileLoader, *arguments: Any, **keywords: Any
    ) -> None:
        if author_of(loader.path)[0] is not Author.USER:
            with guard.lifted():
                set_data(loader, *arguments, **keywords)

    return write


def _caching_apart(lru_cache: Callable[..., Any]) -> Callable[..., Any]:
    """`functools.lru_cache`, with an entry for each process where the function's package uses
    Ray.
    """

    def decorate(function: Callable[..., Any], maxsize: int | None, typed: bool) -> Any:
        if str(getattr(function, "__module__", "")).partition(".")[0] not in _ray_users:
            return lru_cache(maxsize, typed)(function)
        cached = lru_cache(maxsize and maxsize * _MOST_CACHING_PROCESSES, typed)(
            lambda _, /, *a, **k: function(*a, **k)
        )

        @functools.wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            return cached(kernel.current.process.pid, *arguments, **keywords)

        vars(wrapper).update(cache_clear=cached.cache_clear, cache_info=cached.cache_info)
        return wrapper

    def simulated(maxsize: Any = 128, typed: bool = False) -> Any:
        if callable(maxsize):
            return decorate(maxsize, 128, typed)
        return functools.partial(decorate, maxsize=maxsize, typed=typed)

    return functools.wraps(lru_cache)(simulated)


def install() -> None:
    names = vars(bootstrap)
    names.update(
        _load_unlocked=_loading(names["_load_unlocked"]), _get_module_lock=lambda _: _NoLock()
    )
    loader: Any = importlib.machinery.SourceFileLoader
    loader.get_code = _compiling_once(loader.get_code)
    loader.set_data = _caching_installed_code(loader.set_data)
    vars(functools).update(lru_cache=_caching_apart(functools.lru_cache))
    keep_apart(sys.modules, "__main__", lambda _: ModuleType("__main__"))
