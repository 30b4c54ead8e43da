# shellcheck shell=bash
# Turns the tests' helpers to another machine, whose programs run under qemu-user.

# shellcheck source=scripts/machines.sh
source "${SOURCE:?}/scripts/machines.sh"

# emulate MACHINE: also sets NEWEST to flags for its later processors, OLDEST to its first processor,
# BRANCH to a pattern for its conditional branch, and COUNTED to the functions of inputs/loops.c that
# have counted loops there but not everywhere.
emulate() {
    export NATIVE_TAGPROF=${NATIVE_TAGPROF-$TAGPROF} NATIVE_CC=${NATIVE_CC-${CC-gcc}} MACHINE=$1
    export CROSS=${NATIVE_TAGPROF%/*}/$1 TAGPROF=$SOURCE/testsuite/support/emulated-tagprof EMULATOR=qemu-$1
    CC=$(triplet_of "$1")-gcc
    export CC CXX=${CC%gcc}g++ OBJDUMP=${CC%gcc}objdump QEMU_LD_PREFIX=$CROSS/root
    case $1 in
    aarch64)
        export QEMU_CPU=neoverse-n1 OLDEST=cortex-a72 NEWEST=-mbranch-protection=standard
        export BRANCH='b\.ne' COUNTED='downward strided'
        ;;
    ppc64le) export QEMU_CPU=power10 OLDEST=power8 NEWEST=-mcpu=power10 BRANCH=bne COUNTED= ;;
    s390x) export QEMU_CPU=max OLDEST=qemu NEWEST=-march=z14 BRANCH='j(ne|lh)' COUNTED='downward wraps' ;;
    esac
}
