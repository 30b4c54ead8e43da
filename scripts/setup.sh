# shellcheck shell=bash
# What scripts/demo and scripts/check share: installing packages and building. Source this file.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$ROOT/build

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

# Builds the AArch64 back end in $BUILD/aarch64, with what it takes to run it under emulation.
prepare_aarch64() {
    echo "Building for AArch64" >&2
    install_packages g++-aarch64-linux-gnu "gcc-$(gcc -dumpversion)-plugin-dev-aarch64-linux-gnu" \
        qemu-user qemu-system-arm mmdebstrap cpio
    "$ROOT/scripts/cross-build" aarch64 "$BUILD/aarch64"
    "$ROOT/scripts/fetch-kernel" "$BUILD/aarch64/machine" ||
        echo "There is no AArch64 kernel, so its tests will be skipped" >&2
}
