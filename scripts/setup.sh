# shellcheck shell=bash
# What scripts/demo and scripts/check share: installing packages and building. Source this file.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$ROOT/build

# shellcheck source=scripts/machines.sh
source "$ROOT/scripts/machines.sh"

# install_packages PACKAGE...: installs those that are missing, where there is apt.
install_packages() {
    local package missing=() as_root=()

    command -v apt-get >/dev/null || return 0
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_packages() {
    install_packages gcc g++ make autoconf automake libgmp-dev libdw-dev libiberty-dev \
        libjansson-dev libpfm4-dev libxxhash-dev libzstd-dev zlib1g-dev \
        libprotobuf-c-dev protobuf-c-compiler libexpat1-dev libsqlite3-dev libpq-dev libhwloc-dev \
        libcsv-dev libzydis-dev libcapstone-dev "$@"
    install_packages "gcc-$(gcc -dumpversion | cut -d. -f1)-plugin-dev"
}

# build_tagprof [CONFIGURE-OPTION]...: builds in the folder $BUILD.
build_tagprof() {
    echo "Building in $BUILD" >&2
    mkdir -p "$BUILD"
    (cd "$ROOT" && autoreconf --install 2>&1 | { grep -v ': installing ' >&2 || true; })
    (cd "$BUILD" && ../configure --quiet "$@")
    make -s -C "$BUILD" -j"$(nproc)" >/dev/null
}

install_cross_compiler() {
    [[ $(uname -m) == "$1" ]] ||
        install_packages "g++-$(triplet_of "$1")" "gcc-$(gcc -dumpversion)-plugin-dev-$(triplet_of "$1")"
}

# prepare_machine MACHINE: builds its back end in $BUILD/MACHINE, with what it takes to run that under
# qemu-user.
prepare_machine() {
    echo "Building for $1" >&2
    install_cross_compiler "$1"
    install_packages qemu-user mmdebstrap
    "$ROOT/scripts/cross-build" "$1" "$BUILD/$1"
}

# prepare_kernel MACHINE: adds what it takes to boot that one.
prepare_kernel() {
    local -A systems=([aarch64]=arm [ppc64le]=ppc [s390x]=misc)

    install_packages "qemu-system-${systems[$1]}" cpio
    "$ROOT/scripts/fetch-kernel" "$1" "$BUILD/$1/machine" ||
        echo "There is no kernel for $1, so its tests will be skipped" >&2
}
