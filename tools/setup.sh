# Shared by the scripts in this folder: installs what is missing, and builds.
# Progress goes to standard error, so that standard output holds only results.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ cmake ninja-build python3-pip libabsl-dev libboost-dev nlohmann-json3-dev libcli11-dev libyaml-cpp-dev coinor-libcbc-dev)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev)
python_packages=(python3-dev python3-venv pybind11-dev python3-pytest python3-jsonschema python3-yaml)
bench_packages=(libbenchmark-dev)
ray_packages=('ray[train,tune,serve,data]==2.61.*' pytest)

# Debian's Python packages belong to Debian's Python, which need not be the first on the path.
python=$(command -v python3 || true)
if command -v dpkg-query >/dev/null; then python=/usr/bin/python3; fi
python_options=(-DPGSIM_PYTHON=ON "-DPython_EXECUTABLE=$python")

fail() {
  echo "error: $*" >&2
  exit 2
}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "this needs root, and there is no sudo. As root, run: $*"
  fi
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that the equivalents of these are installed: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2 </dev/null || echo "Could not update the package lists; trying with the old ones." >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
    >/dev/null </dev/null || fail "could not install ${missing[*]}"
}

conda_manager() {
  command -v micromamba || command -v mamba || command -v conda || fail "this needs micromamba, mamba or conda"
}

# conda_environment NAME PACKAGE...: makes build/NAME from conda-forge, once.
conda_environment() {
  local prefix="$root/build/$1" manager
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ] || return 0
  manager=$(conda_manager) || exit
  echo "Installing $* from conda-forge" >&2
  rm -rf "$prefix"
  "$manager" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2 </dev/null
  echo "$*" >"$prefix/.packages"
}

# ray_environment NAME REQUIREMENT...: makes build/NAME from PyPI, once, on the Python that the module is built for.
ray_environment() {
  local prefix="$root/build/$1"
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ] || return 0
  echo "Installing $* from PyPI" >&2
  "$python" -m venv --clear "$prefix"
  "$prefix/bin/python" -m pip install -q "$@" >&2 </dev/null || fail "could not install $*"
  echo "$*" >"$prefix/.packages"
}

# add_requirements NAME FILE...: installs each file into build/NAME, once. One named *-no-deps.txt comes without its dependencies.
add_requirements() {
  local prefix="$root/build/$1" file options
  shift
  for file in "$@"; do
    ! cmp -s "$file" "$prefix/.${file##*/}" || continue
    options=()
    [[ $file != *-no-deps.txt ]] || options=(--no-deps)
    echo "Installing $file from PyPI" >&2
    "$prefix/bin/python" -m pip install -q --no-warn-conflicts "${options[@]}" -r "$file" >&2 </dev/null || fail "could not install $file"
    cp "$file" "$prefix/.${file##*/}"
  done
}
export PGSIM_DOWNLOADS=${PGSIM_DOWNLOADS:-$root/build/downloads}

# build DIRECTORY TARGET CMAKE_OPTION...: quiet when there is nothing to do.
build() {
  local directory="$root/$1" target=$2 log
  shift 2
  if [ ! -f "$directory/build.ninja" ] || [ $# -gt 0 ]; then
    log=$(cmake -S "$root" -B "$directory" -G Ninja -DPGSIM_PRECOMPILE=ON "$@" 2>&1) || fail "$log"
  fi
  [ -e "$directory/pgsim" ] || echo "Building pgsim; the first time takes a few minutes" >&2
  # Each compiler takes up to a gigabyte, so no more of them than there are cores.
  ninja -C "$directory" -j "$(nproc)" "$target" </dev/null | { grep -vE '^(ninja: |\[0/)' >&2 || true; }
}
