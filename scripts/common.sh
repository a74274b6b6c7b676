# shellcheck shell=bash disable=SC2034
# What the scripts share. It makes the project's root the current folder.
set -euo pipefail
caller=$PWD
self=$(cd "$(dirname "$0")" && pwd)/$(basename "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

venv=${LINNET_VENV:-$PWD/.venv}
python=$venv/bin/python
sysroots=$PWD/build-sysroots
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
benchmark_home=${LINNET_BENCHMARK_HOME:-$HOME/.cache/linnet-yardstick}
zoo=${LINNET_ZOO:-$benchmark_home/zoo}

heading() { printf '\n== %s\n' "$*"; }

# Prints the calling script's opening comment, and exits with the given status.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$self"
  exit "$1"
}

# build PRESET [TARGET...]
build() {
  local preset=$1 log
  shift
  log=$(cmake --preset "$preset" -DPython_EXECUTABLE="$python" --no-warn-unused-cli 2>&1) ||
    { echo "$log" >&2; return 1; }
  cmake --build --preset "$preset" --parallel "$jobs" ${1:+--target "$@"}
}

# unpack_debian_packages ARCHITECTURE FOLDER APT_GET_ARGUMENT...
# Unpacks what that command downloads. apt keeps its lists in the folder too, so the system stays as it is.
unpack_debian_packages() {
  local architecture=$1 folder=$2 archive
  mkdir -p "$folder"/apt/{lists,archives}/partial
  local apt=(apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
    -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$folder/apt/lists" -o Dir::State::status=/dev/null
    -o Dir::Cache="$folder/apt")
  "${apt[@]}" update || true
  (cd "$folder/apt/archives" && "${apt[@]}" "${@:3}")
  for archive in "$folder"/apt/archives/*.deb; do dpkg --extract "$archive" "$folder"; done
  rm -r "$folder/apt"
}
