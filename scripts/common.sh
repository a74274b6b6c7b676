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
