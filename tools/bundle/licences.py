"""Gathers the licence of all that a wheel holds of other people's work."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

HEADER_PACKAGES = {"cli11", "libboost-headers", "nlohmann_json", "pybind11"}
GCC_RUNTIME = "GPL-3.0-only WITH GCC-exception-3.1"
# These leave pgsim's own terms free. A library under any other stops the build.
ACCEPTED = {
    *("Apache-2.0", "BSD-3-Clause", "BSL-1.0", "EPL-2.0", "MIT", "Zlib", "bzip2-1.0.6"),
    GCC_RUNTIME,
}
# conda-forge's packages of GCC have only the exception. Debian and Ubuntu have the rest here.
GNU_TEXTS = [Path("/usr/share/common-licenses", name) for name in ("GPL-3", "LGPL-2.1")]

NOTICE = """\
This wheel holds the works below. The folder of each name has its licence.

The libraries in pgsim.libs are conda-forge's builds, with their files and symbols renamed by
tools/bundle/bundle.py in pgsim's source. That script also fits a build of your own in their place.
The source of each is at the address given, and its recipe at https://github.com/conda-forge.
libquadmath, which is a part of libgcc's package, is under the LGPL 2.1.

"""


def write_licences(
    folder: Path, environment: Path, libraries: Iterable[Path], sources: Path
) -> None:
    files = {str(library.relative_to(environment)) for library in libraries}
    records = [json.loads(path.read_text()) for path in environment.glob("conda-meta/*.json")]
    packages = [one for one in records if one["name"] in HEADER_PACKAGES or files & {*one["files"]}]
    if strays := files.difference(*(package["files"] for package in packages)):
        raise SystemExit(f"error: no package owns {', '.join(sorted(strays))}")
    lines = [copy_from_package(package, folder, environment) for package in packages]
    lines += [copy_from_source(source, folder) for source in sources.iterdir()]
    (folder / "NOTICE").write_text(NOTICE + "".join(sorted(lines)))


def copy_from_package(package: dict[str, Any], folder: Path, environment: Path) -> str:
    name, licence = package["name"], package["license"]
    if licence not in ACCEPTED:
        raise SystemExit(f"error: the wheel would hold {name}, whose licence is {licence}")
    information = Path(package["link"]["source"], "info")
    if licence == GCC_RUNTIME:
        address = "https://gcc.gnu.org"
        texts = [environment / file for file in package["files"] if "share/licenses/" in file]
        texts += GNU_TEXTS
    else:
        about = json.loads((information / "about.json").read_text())
        address = about.get("dev_url") or about["home"]
        texts = list(information.glob("licenses/*"))
    copy_texts({text.name: text for text in texts}, folder / name)
    return f"{name} {package['version']}: {licence}; {address}\n"


def copy_from_source(source: Path, folder: Path) -> str:
    texts = {str(text.relative_to(source)): text for text in source.rglob("LICENSE")}
    copy_texts(texts, folder / source.name)
    return f"{source.name}: compiled in, from its source release on PyPI\n"


def copy_texts(texts: dict[str, Path], folder: Path) -> None:
    if not texts:
        raise SystemExit(f"error: found no text of the licence of {folder.name}")
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(text, folder / name)
