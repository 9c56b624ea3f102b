# shellcheck shell=bash
# Sourced by the run scripts: installs what is missing, and builds.
# A library that cannot be installed is left to CMake, which fetches it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=$(getconf _NPROCESSORS_ONLN)
# Ninja keeps more cores busy than Make. A build folder that exists keeps its generator.
if command -v ninja >/dev/null; then
  export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
fi

# What shows that it is there (a command or a header), then its package for apt, dnf and brew.
package_of() {
  case $1 in
    compiler) echo "c++ g++ gcc-c++ gcc" ;;
    cmake | make | git | ccache | shellcheck) echo "$1 $1 $1 $1" ;;
    python) echo "python3 python3 python3 python" ;;
    eigen) echo "eigen3/Eigen/Core libeigen3-dev eigen3-devel eigen" ;;
    catch2) echo "catch2/ catch2 catch-devel catch2" ;;
    cli11) echo "CLI/CLI.hpp libcli11-dev cli11-devel cli11" ;;
    json) echo "nlohmann/json.hpp nlohmann-json3-dev json-devel nlohmann-json" ;;
    benchmark) echo "benchmark/benchmark.h libbenchmark-dev google-benchmark-devel google-benchmark" ;;
    fann) echo "floatfann.h libfann-dev fann-devel fann" ;;
    libsvm) echo "libsvm/svm.h libsvm-dev libsvm-devel libsvm" ;;
    liblinear) echo "linear.h liblinear-dev liblinear-devel liblinear" ;;
    zlib) echo "zlib.h zlib1g-dev zlib-devel zlib" ;;
    mpi) echo "mpicxx libopenmpi-dev openmpi-devel open-mpi" ;;
    svm-train) echo "svm-train libsvm-tools libsvm libsvm" ;;
    *) echo "$1 $1 $1 $1" ;;
  esac
}

is_present() {
  local folder
  command -v "$1" >/dev/null && return
  for folder in /usr/include /usr/local/include /opt/homebrew/include ${CONDA_PREFIX:+"$CONDA_PREFIX/include"}; do
    [[ -e $folder/$1 ]] && return
  done
  command -v dpkg-query >/dev/null && [[ $(dpkg-query -Wf '${db:Status-Status}' "$2" 2>/dev/null) == installed ]]
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
  local name probe apt dnf brew for_apt=() for_dnf=() for_brew=()
  for name in "$@"; do
    read -r probe apt dnf brew <<<"$(package_of "$name")"
    is_present "$probe" "$apt" || { for_apt+=("$apt") for_dnf+=("$dnf") for_brew+=("$brew"); }
  done
  ((${#for_apt[@]})) || return 0
  if command -v apt-get >/dev/null; then
    echo "Installing with apt-get: ${for_apt[*]}"
    as_root apt-get update -qq &&
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${for_apt[@]}" >/dev/null && return
  elif command -v dnf >/dev/null; then
    echo "Installing with dnf: ${for_dnf[*]}"
    as_root dnf install -y -q "${for_dnf[@]}" && return
  elif command -v brew >/dev/null; then
    echo "Installing with brew: ${for_brew[*]}"
    brew install "${for_brew[@]}" && return
  fi
  echo "Could not install ${for_apt[*]}; CMake will fetch the libraries among them." >&2
}

# configure PRESET [CMAKE OPTION...]
configure() {
  cmake -S "$root" --preset "$@" --log-level=WARNING -Wno-dev >/dev/null
}

# build PRESET TARGET...
build() {
  cmake --build "$root/build/$1" --parallel "$jobs" --target "${@:2}"
}
