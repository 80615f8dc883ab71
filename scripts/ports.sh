# shellcheck shell=bash
# What the scripts share for other architectures and other Debian releases. It includes lib.sh.

# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

this_release() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# Prints the address of the Debian mirror that this machine uses.
debian_mirror() {
  local mirror
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' \
    "Codename: $(this_release)" | sed -n 1p)
  echo "${mirror:?apt knows no Debian mirror; run apt-get update}"
}

# Makes a Debian system in the folder $2, of the release $1, unless it is there. The other arguments
# go to mmdebstrap. The folder's name ends in their checksum, so that new arguments make a new
# system. Sets $debian_root to that name.
need_debian_root() {
  debian_root=$2-$(cksum <<<"$1 ${*:3}" | cut -d' ' -f1)
  [[ -d $debian_root ]] && return
  need_packages mmdebstrap debian-archive-keyring
  echo "Downloading Debian $1 into $debian_root" >&2
  mkdir -p "$cache_dir"
  as_root rm -rf --one-file-system "$debian_root.partial"
  as_root mmdebstrap --quiet "${@:3}" "$1" "$debian_root.partial" "$(debian_mirror)" >&2
  as_root mv "$debian_root.partial" "$debian_root"
}

# Installs the cross compiler and the emulator for the Debian architecture $1, and unpacks its
# libraries. Sets $sysroot to their folder, $triplet to the compiler's prefix, and $qemu to QEMU's
# name for the processor.
need_sysroot() {
  case $1 in
  arm64) triplet=aarch64-linux-gnu qemu=aarch64 ;;
  armhf) triplet=arm-linux-gnueabihf qemu=arm ;;
  *)
    echo "The architecture is '$1'; it can be arm64 or armhf." >&2
    return 2
    ;;
  esac
  need_packages "g++-$triplet" qemu-user-static
  # The release is this machine's, because protoc and the compiler must match the libraries.
  need_debian_root "$(this_release)" "$cache_dir/sysroot-$1" --variant=extract --architectures="$1" \
    --include="libc6-dev libstdc++6 ${libraries[*]}" --skip=essential/unlink \
    --extract-hook=scripts/finish-sysroot
  sysroot=$debian_root
}

# Has the kernel run the programs of $qemu's processor under qemu-user. On a system that systemd has
# booted, installing the emulator has done that already.
need_emulation() {
  local registry=/proc/sys/fs/binfmt_misc
  [[ -e $registry/register ]] || as_root mount -t binfmt_misc binfmt_misc "$registry"
  [[ -e $registry/qemu-$qemu ]] ||
    as_root tee "$registry/register" <"/usr/lib/binfmt.d/qemu-$qemu.conf" >/dev/null
}

# Runs a command as root, with each of the sysroots in $emulated where qemu-user looks for libraries.
# A variable would not do, because workers get none. Only this command sees the mounts.
with_emulation() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  as_root unshare --mount bash -euc '
    added=$(mktemp -d)
    trap "rm -r $added" EXIT
    chmod 755 "$added"
    mkdir -p "$added"/qemu-binfmt/{aarch64,arm}
    mount -t overlay overlay -o "lowerdir=$added:/etc" /etc
    while read -r qemu sysroot; do mount --bind "$sysroot" "/etc/qemu-binfmt/$qemu"; done <<<"$1"
    env EXAMPLED_EMULATED=1 "${@:2}"
  ' - "$(printf '%s\n' "${emulated[@]}")" "$@"
}

# Makes the programs of the Debian architecture $1 work inside with_emulation.
emulate() {
  need_sysroot "$1"
  need_emulation
  [[ " ${emulated[*]:-} " == *" $qemu "* ]] || emulated+=("$qemu $sysroot")
}

# Runs a command as root inside the Debian system $debian_root, in the project's folder. Unlike
# chroot, pivot_root leaves the command able to make namespaces of its own.
in_debian_root() {
  local shared=("$PWD" "${CCACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/ccache}")
  [[ -d ../shared ]] && shared+=("$(realpath ../shared)")
  mkdir -p "${shared[1]}"
  # shellcheck disable=SC2016 # The inner shell expands these.
  as_root unshare --mount --pid --fork --kill-child bash -euc '
    root=$1 project=$2 folders=$3
    mount --bind "$root" "$root"
    mount -t proc proc "$root/proc"
    while read -r folder; do
      mount --mkdir --rbind "$folder" "$root$folder"
    done <<<"$folders"
    cd "$root"
    pivot_root . mnt
    cd "$project"
    env -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 "${@:4}"
  ' - "$debian_root" "$PWD" "$(printf '%s\n' /dev /sys "${shared[@]}")" CCACHE_DIR="${shared[1]}" "$@"
}

# Configures build-newest, with the oldest CMake that we support and conda-forge's newest libraries.
# Sets $newest_linker_flags, which select the C++ library that those need.
configure_newest() {
  local newest=$cache_dir/newest oldest_cmake=$cache_dir/cmake-3.22
  # Without the bound, the solver may pair the newest fmt with an old spdlog that bundles another.
  [[ -x $newest/bin/protoc ]] ||
    install_from_conda "$newest" libprotobuf libabseil fmt 'spdlog>=1.17' catch2
  [[ -x $oldest_cmake/bin/cmake ]] || install_from_conda "$oldest_cmake" cmake=3.22
  cmake() { "$cache_dir/cmake-3.22/bin/cmake" "$@"; }
  build_dir=build-newest
  # For the tests, the libraries are also mounted on /usr/src.
  newest_linker_flags="-L$newest/lib -Wl,-rpath,/usr/src:$newest/lib"
  configure -DCMAKE_UNITY_BUILD=ON -DCMAKE_PREFIX_PATH="$newest" \
    -DCMAKE_EXE_LINKER_FLAGS="$newest_linker_flags"
}

# Configures build-$1 for the Debian architecture $1, and makes it the folder in use.
configure_cross() {
  need_sysroot "$1"
  build_dir=build-$1
  # Compiling files by the dozen takes half the time.
  configure --toolchain "cmake/toolchains/$1.cmake" -DCMAKE_SYSROOT="$sysroot" \
    -DCMAKE_UNITY_BUILD=ON "${@:2}"
}
