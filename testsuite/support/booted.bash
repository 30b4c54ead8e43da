# shellcheck shell=bash
# Runs a script under a real AArch64 kernel in QEMU, which emulates a PMU. scripts/check-machines
# prepares what this needs.

CROSS=${TAGPROF%/*}/aarch64

can_boot() {
    command -v qemu-system-aarch64 qemu-aarch64 cpio aarch64-linux-gnu-gcc >/dev/null &&
        [[ -f $CROSS/machine/vmlinuz && -f $CROSS/recorder/tagprof ]]
}

# make_root: fills the folder "root" with BusyBox, tagprof and its libraries.
make_root() {
    local library
    mkdir -p root/{bin,dev,etc,lib,proc,sys,tmp,work}
    cp "$CROSS/machine/busybox" root/bin
    aarch64-linux-gnu-strip -o root/bin/tagprof "$CROSS/recorder/tagprof"
    echo 'user:x:1000:1000::/:/bin/sh' >root/etc/passwd
    for library in ld-linux-aarch64.so.1 libgcc_s.so.1 $(
        qemu-aarch64 -L "$CROSS/root" -E LD_TRACE_LOADED_OBJECTS=1 root/bin/tagprof | awk '$2 == "=>" { print $1 }'
    ); do
        cp "$(find "$CROSS"/root/{,usr/}lib/aarch64-linux-gnu/ -maxdepth 1 -name "$library" -print -quit)" root/lib
    done
}

# boot: runs root/work/script there, and copies what it leaves in that folder to this one. With
# -icount an instruction takes one cycle and one nanosecond, however busy this machine is.
boot() {
    cat >root/init <<'END'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
chmod 1777 /tmp /work
cd /work
sh -x script >log 2>&1
echo "== files"
tar c . | base64
echo "== end"
poweroff -f
END
    chmod +x root/init
    (cd root && find . | cpio --quiet -o -H newc -R 0:0) >initrd
    timeout 1200 qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on,sve=off -smp 1 -m 1G \
        -icount shift=0,sleep=off -nic none -display none -monitor none -serial file:console -no-reboot \
        -kernel "$CROSS/machine/vmlinuz" -initrd initrd -append 'console=ttyAMA0 loglevel=0 panic=-1 cryptomgr.notests'
    tr -d '\r' <console | sed '0,/^== files/d; /^== end/,$d' | base64 -d | tar x --no-same-owner
}
