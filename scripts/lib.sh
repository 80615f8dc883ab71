# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_dir=${EXAMPLED_BUILD_DIR:-build}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of these Debian packages that are missing. On a system without apt, it can only
# name them.
need_packages() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    echo "This needs what Debian calls: $*" >&2
    echo "docs/platforms.md has the names on other systems. Install whatever is missing." >&2
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}" >&2
}

cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}/exampled

# Makes the conda environment $1, with these packages from conda-forge.
install_from_conda() {
  local verb=create
  if ! command -v micromamba >/dev/null; then
    echo "This needs ${*:2} from conda-forge. Install micromamba, or make that environment in $1." >&2
    return 1
  fi
  [[ -d $1/conda-meta ]] && verb=install
  echo "Installing ${*:2} into $1" >&2
  micromamba "$verb" --yes --quiet --prefix "$1" --channel conda-forge "${@:2}" >&2
}

tf_env=${EXAMPLED_TF_ENV:-$cache_dir/tensorflow-2.19.1}

# Makes the conda environment $tf_env, if need be. Debian has no TensorFlow.
need_tensorflow() {
  [[ -x $tf_env/bin/pytest ]] && compgen -G "$tf_env/conda-meta/tensorflow-cpu-2.19.1-*" >/dev/null &&
    return
  install_from_conda "$tf_env" tensorflow-cpu=2.19.1 pytest
}

tables_env=$cache_dir/tables

# Makes the conda environment $tables_env, if need be. Debian 12 has no pyarrow.
need_table_libraries() {
  [[ -x $tables_env/bin/pytest ]] ||
    install_from_conda "$tables_env" python=3.12 pyarrow pandas polars python-duckdb protobuf pytest
}

trainers_env=$cache_dir/trainers

# Makes the conda environment $trainers_env, if need be, with the frameworks that Debian 12 lacks.
need_trainer_libraries() {
  [[ -x $trainers_env/bin/pytest ]] ||
    install_from_conda "$trainers_env" python=3.12 'pytorch=*=cpu_generic*' lightning accelerate \
      torchdata keras 'jaxlib=*=cpu*' jax scikit-learn protobuf pytest
}

spark_env=$cache_dir/spark

# Makes the conda environment $spark_env, if need be, and installs the JVM that it runs on.
need_spark() {
  need_packages default-jdk-headless
  [[ -x $spark_env/bin/pytest ]] ||
    install_from_conda "$spark_env" python=3.12 pyspark pyarrow protobuf pytest
}

# Sets $EXAMPLED_PROMTOOL. Debian 12 has promtool only in the package of the server, which installing
# would start, so the package is only unpacked.
need_promtool() {
  local folder=$cache_dir/promtool
  EXAMPLED_PROMTOOL=$(command -v promtool || echo "$folder/usr/bin/promtool")
  export EXAMPLED_PROMTOOL
  [[ -x $EXAMPLED_PROMTOOL ]] && return
  mkdir -p "$folder"
  as_root apt-get update -qq >&2
  (cd "$folder" && apt-get download -qq prometheus >&2 && dpkg-deb -x prometheus_*.deb .)
  rm "$folder"/*.deb
}

libraries=(catch2 libabsl-dev libcli11-dev libcsv-dev libfmt-dev libprotobuf-dev libseccomp-dev
  libspdlog-dev libsqlite3-dev libsystemd-dev libtomlplusplus-dev libuv1-dev libxxhash-dev
  libzstd-dev rapidjson-dev zlib1g-dev)

# Installs what the build needs, and configures it with these options.
configure() {
  need_packages g++ cmake make ninja-build ccache pkg-config protobuf-compiler "${libraries[@]}"
  # A folder that is configured already keeps its generator. Every script gives the same compiler
  # flags, so that none makes another compile everything again.
  CMAKE_GENERATOR=Ninja cmake -B "$build_dir" --log-level=WARNING \
    -DEXAMPLED_WERROR="${EXAMPLED_WERROR:-ON}" "$@" >&2
}

# Configures build-address or build-thread, with those sanitizers, and makes it the folder in use.
configure_sanitized() {
  need_packages clang-14 libclang-rt-14-dev llvm-14
  build_dir=build-$1
  configure -DCMAKE_CXX_COMPILER=clang++-14 -DEXAMPLED_SANITIZE="$1" "${@:2}"
  export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
}

# Builds these targets, or all.
build() {
  cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" ${1:+--target "$@"} >&2
}

# Starts a daemon of the script's own, with its files in $scratch, and sets $daemon to its process id.
start_daemon() {
  export EXAMPLED_SOCKET=$scratch/socket
  exampled --socket "$EXAMPLED_SOCKET" --state-dir "$scratch/store" "$@" 2>>"$scratch/log" &
  daemon=$!
  disown "$daemon"
  until examplectl status >/dev/null 2>&1; do
    kill -0 "$daemon" 2>/dev/null || {
      cat "$scratch/log" >&2
      return 1
    }
    sleep 0.02
  done
}

# Ends the daemon with this signal, and waits until it is gone.
stop_daemon() {
  [[ -n ${daemon:-} ]] || return 0
  kill "-$1" "$daemon" 2>/dev/null || true
  while kill -0 "$daemon" 2>/dev/null; do sleep 0.02; done
  daemon=
}

# Makes the folder $scratch, which goes at exit with any daemon.
make_scratch() {
  scratch=$(mktemp -d /tmp/exampled-XXXXXX)
  trap 'stop_daemon TERM; rm -rf "$scratch"' EXIT
}

use_built_programs() {
  PATH=$(realpath "$build_dir")/bin:$PATH
}

# Runs Maven on Debian's packages alone, with a local repository in the build folder.
maven() {
  need_packages default-jdk-headless maven protobuf-compiler libprotobuf-java junit5 \
    libsurefire-java libmaven-{compiler,exec,install,jar,javadoc,resources}-plugin-java
  local folder
  folder=$(realpath -m "$build_dir")
  mvn --batch-mode --quiet --lax-checksums --settings "$PWD/client/java/debian-settings.xml" \
    -Dmaven.repo.local="$folder/maven" -Dexampled.build="$folder" "$@" >&2
}

# Builds exampled.jar without its tests, and sets $java_libraries to the class path that it needs.
build_java() {
  maven --file client/java package -Dmaven.test.skip
  # shellcheck disable=SC2034
  java_libraries=$(realpath "$build_dir")/java/exampled.jar:/usr/share/java/protobuf.jar
}
