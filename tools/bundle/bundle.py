"""Makes a wheel self-contained, for tools/wheel.

auditwheel cannot do this alone. It would leave out CBC, which is loaded at run time, and the C++
library, which must be newer than manylinux allows. It also renames only files, while Ray loads its
own C++ library and Abseil for the whole process, where they would take the place of the wheel's.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from licences import write_licences

NM, STRIP = "x86_64-conda-linux-gnu-nm", "x86_64-conda-linux-gnu-strip"
FOLDER = "pgsim.libs"
FILE_PREFIX = "pgsim-"
SYMBOL_PREFIX = "pgsim_"
GLIBC = re.compile(r"ld-linux.*|lib(c|m|mvec|dl|rt|pthread)\.so\.\d+")
# A process must have one unwinder, so this keeps its names, and gives way to one that is loaded.
UNWINDER = "libgcc_s.so.1"
# These are asked for by name, and only of the library that has them.
ENTRY_POINTS = re.compile(r"(PyInit|Cbc|Clp)_")
# Versions of symbols, which auditwheel takes for demands on the system, whichever library has them.
VERSIONS = re.compile(rb"\0(GLIBCXX|CXXABI|ZLIB)(?=_(\d|TM_|FLOAT))")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def needed_by(file: Path) -> list[str]:
    names = output_of("patchelf", "--print-needed", file).split()
    return [name for name in names if not GLIBC.fullmatch(name)]


def find_libraries(names: Iterable[str], environment: Path) -> dict[str, Path]:
    """These libraries and all that they need, by the name that each is loaded under."""
    found: dict[str, Path] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        if name not in found:
            found[name] = (environment / "lib" / name).resolve(strict=True)
            waiting += needed_by(found[name])
    return found


def new_name(library: str) -> str:
    return library if library == UNWINDER else FILE_PREFIX + library


def symbols_defined_by(files: Iterable[Path]) -> set[str]:
    flags = ["--dynamic", "--defined-only", "--without-symbol-versions", "--portability"]
    lines = [line for file in files for line in output_of(NM, *flags, file).splitlines()]
    # Those of the kind A are the names of versions.
    return {name for name, kind, *_ in map(str.split, lines) if kind != "A"}


def make_private(files: list[Path], renaming: Path) -> None:
    """Renames all that the files define, so that nothing else in a process can match it."""
    symbols = sorted(name for name in symbols_defined_by(files) if not ENTRY_POINTS.match(name))
    renaming.write_text("".join(f"{name} {SYMBOL_PREFIX}{name}\n" for name in symbols))
    for file in files:
        file.write_bytes(VERSIONS.sub(lambda match: match[0].lower(), file.read_bytes()))
        edits = ["--set-rpath", f"$ORIGIN/../{FOLDER}"]
        for name in needed_by(file):
            edits += ["--replace-needed", name, new_name(name)]
        if file.parent.name == FOLDER:
            edits += ["--set-soname", file.name]
        output_of("patchelf", *edits, file)
        output_of("patchelf", "--rename-dynamic-symbols", renaming, file)


def move_command(tree: Path) -> Path:
    """Into the package, with pgsim/_command.py in its place."""
    (data,) = tree.glob("*.data")
    program = (data / "scripts/pgsim").rename(tree / "pgsim/_pgsim")
    program.chmod(0o755)
    (data / "scripts").rmdir()
    data.rmdir()
    (listing,) = tree.glob("*.dist-info/entry_points.txt")
    heading = "[console_scripts]\n"
    listing.write_text(
        listing.read_text().replace(heading, f"{heading}pgsim = pgsim._command:main\n")
    )
    return program


def bundle(tree: Path, environment: Path, loaded: list[str], sources: Path) -> None:
    own = [move_command(tree), *tree.glob("pgsim/_core.*.so")]
    libraries = find_libraries(
        [*loaded, *(n for file in own for n in needed_by(file))], environment
    )
    (tree / FOLDER).mkdir()
    copies = {name: tree / FOLDER / new_name(name) for name in libraries}
    for name, copy in copies.items():
        shutil.copyfile(libraries[name], copy)
        output_of(STRIP, "--strip-unneeded", copy)
    for file in tree / "pgsim/_guard.so", copies.pop(UNWINDER):
        output_of("patchelf", "--remove-rpath", file)
    make_private([*own, *copies.values()], tree.parent / "symbols.txt")
    (information,) = tree.glob("*.dist-info")
    write_licences(information / "licenses", environment, libraries.values(), sources)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("destination", type=Path, help="a folder for the new wheel")
    parser.add_argument("--environment", type=Path, required=True, help="conda's, as for the build")
    parser.add_argument("--sources", type=Path, required=True, help="libraries that were compiled")
    parser.add_argument("--loaded", action="append", default=[], help="one loaded at run time")
    given = parser.parse_args()
    given.destination.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        output_of(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, given.wheel)
        (tree,) = Path(scratch).iterdir()
        bundle(tree, given.environment.resolve(), given.loaded, given.sources)
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", given.destination, tree)


if __name__ == "__main__":
    main()
