# The stub and the agent run inside users' programs.  Each is a flat image with no library and
# no relocations, so neither takes the user's CFLAGS.
IMAGE_FLAGS = -std=gnu17 $(WARNINGS) -Os -fPIE -ffreestanding -fno-builtin -fno-stack-protector \
	-fno-jump-tables -fno-asynchronous-unwind-tables -fvisibility=hidden -U_FORTIFY_SOURCE \
	-mgeneral-regs-only -fcf-protection -D_GNU_SOURCE -I$(srcdir) \
	-I$(srcdir)/runtime/bare/arch/$(ARCH) -I$(srcdir)/runtime/agent/arch/$(ARCH) \
	-nostdlib -static-pie -Wl,--build-id=none,-T,$(srcdir)/runtime/bare/image.ld
IMAGE_FILES = lib/format/registry.h lib/format/stub.h runtime/bare/bare.h runtime/bare/image.ld \
	runtime/bare/arch/$(ARCH)/syscall.h

STUB_FILES = \
	runtime/stub/anchor.c \
	runtime/stub/registry.c \
	runtime/stub/stub.c \
	runtime/stub/stub.h
AGENT_FILES = \
	runtime/agent/agent.c \
	runtime/agent/agent.h \
	runtime/agent/channel.h \
	runtime/agent/message.c \
	runtime/agent/patch.c \
	runtime/agent/slabs.c \
	runtime/agent/snapshot.c \
	runtime/agent/timer.c \
	runtime/agent/undo.c \
	runtime/agent/arch/x86_64/machine.c \
	runtime/agent/arch/x86_64/machine.h

stub.image: $(STUB_FILES)
agent.image: $(AGENT_FILES)
stub.image agent.image: $(IMAGE_FILES)
	$(AM_V_GEN)$(CC) $(IMAGE_FLAGS) $(filter %.c,$^) -o $@.elf \
	    && $(OBJCOPY) -O binary -j .text $@.elf $@

EXTRA_DIST += $(IMAGE_FILES) $(STUB_FILES) $(AGENT_FILES)
CLEANFILES += stub.image stub.image.elf agent.image agent.image.elf

noinst_LIBRARIES += runtime/librecorder.a
runtime_librecorder_a_CCASFLAGS = -DNAME=agent_image -DIMAGE='"agent.image"'
runtime_librecorder_a_SOURCES = \
	runtime/bare/embed.S \
	runtime/recorder/attach.c \
	runtime/recorder/attach.h \
	runtime/recorder/attribute.c \
	runtime/recorder/attribute.h \
	runtime/recorder/counting.c \
	runtime/recorder/counting.h \
	runtime/recorder/drain.c \
	runtime/recorder/edge.c \
	runtime/recorder/edge.h \
	runtime/recorder/ending.c \
	runtime/recorder/events.c \
	runtime/recorder/events.h \
	runtime/recorder/flight.c \
	runtime/recorder/flight.h \
	runtime/recorder/halt.c \
	runtime/recorder/halt.h \
	runtime/recorder/harvest.c \
	runtime/recorder/launch.c \
	runtime/recorder/launch.h \
	runtime/recorder/metadata.c \
	runtime/recorder/metadata.h \
	runtime/recorder/module.c \
	runtime/recorder/module.h \
	runtime/recorder/output.c \
	runtime/recorder/output.h \
	runtime/recorder/prepare.c \
	runtime/recorder/proc.c \
	runtime/recorder/proc.h \
	runtime/recorder/process.c \
	runtime/recorder/process.h \
	runtime/recorder/recorder.c \
	runtime/recorder/recorder.h \
	runtime/recorder/remote.c \
	runtime/recorder/remote.h \
	runtime/recorder/ring.c \
	runtime/recorder/ring.h \
	runtime/recorder/run-attached.c \
	runtime/recorder/run-command.c \
	runtime/recorder/run.h \
	runtime/recorder/sampler.c \
	runtime/recorder/sampler.h \
	runtime/recorder/selection.c \
	runtime/recorder/selection.h \
	runtime/recorder/session.c \
	runtime/recorder/session.h \
	runtime/recorder/sites.c \
	runtime/recorder/symbols.c \
	runtime/recorder/target.c \
	runtime/recorder/target.h \
	runtime/recorder/unwind.c \
	runtime/recorder/unwind.h \
	runtime/recorder/windows.c \
	runtime/recorder/withdraw.c \
	runtime/recorder/arch/arch.h
nodist_runtime_librecorder_a_SOURCES = \
	runtime/recorder/arch/code.c \
	runtime/recorder/arch/errand.c \
	runtime/recorder/arch/hooks.c \
	runtime/recorder/arch/registers.c
EXTRA_DIST += $(wildcard $(srcdir)/runtime/*/arch/*/*)

runtime/bare/librecorder_a-embed.$(OBJEXT): agent.image
