# shellcheck shell=bash
# The names that other tools have for each back end. Source this file.

triplet_of() {
    echo "${1/ppc/powerpc}-linux-gnu"
}

debian_name_of() {
    case $1 in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    ppc64le) echo ppc64el ;;
    *) echo "$1" ;;
    esac
}
