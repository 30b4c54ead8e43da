# The stub and the agent run inside users' programs.  Each is a flat image with no library and
# no relocations, so neither takes the user's CFLAGS.  The argument is the back end.
bare_flags = -std=gnu17 $(WARNINGS) -Os -fno-stack-protector -fvisibility=hidden -U_FORTIFY_SOURCE \
	-D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/runtime/bare/arch/$1 -I$(srcdir)/runtime/agent/arch/$1 \
	@$(srcdir)/runtime/bare/arch/$1/flags -nostdlib
image_flags = $(bare_flags) -fPIE -ffreestanding -fno-builtin -fno-jump-tables \
	-fno-asynchronous-unwind-tables -static-pie \
	-Wl,--build-id=none,-T,$(srcdir)/runtime/bare/image.ld
BARE_FILES = lib/abi/registry.h lib/abi/stub.h runtime/bare/bare.h runtime/bare/image.ld
ARCH_FILES = $(wildcard $(srcdir)/runtime/*/arch/*/*)

STUB_FILES = \
	runtime/stub/anchor.c \
	runtime/stub/registry.c \
	runtime/stub/stub.c \
	runtime/stub/stub.h
AGENT_FILES = \
	runtime/agent/agent.c \
	runtime/agent/agent.h \
	runtime/agent/channel.h \
	runtime/agent/journal.c \
	runtime/agent/message.c \
	runtime/agent/patch.c \
	runtime/agent/slabs.c \
	runtime/agent/snapshot.c \
	runtime/agent/timer.c \
	runtime/agent/timing.c \
	runtime/agent/timing.h \
	runtime/agent/values.c \
	runtime/agent/values.h \
	runtime/agent/undo.c

stub.image: $(STUB_FILES) $(BARE_FILES) $(ARCH_FILES)
	$(AM_V_GEN)$(STUB_CC) $(call image_flags,$(PLUGIN_ARCH)) \
	    $(addprefix $(srcdir)/,$(filter %.c,$(STUB_FILES))) -o $@.elf \
	    && $(STUB_OBJCOPY) -O binary -j .text $@.elf $@

keeper.image: runtime/stub/keeper.c runtime/stub/stub.h $(BARE_FILES) $(ARCH_FILES)
	$(AM_V_GEN)$(STUB_CC) $(call image_flags,$(PLUGIN_ARCH)) $(srcdir)/runtime/stub/keeper.c \
	    -o $@.elf && $(STUB_OBJCOPY) -O binary -j .text $@.elf $@

agent.image: $(AGENT_FILES) $(BARE_FILES) $(ARCH_FILES)
	$(AM_V_GEN)$(CC) $(call image_flags,$(ARCH)) $(srcdir)/runtime/agent/arch/$(ARCH)/machine.c \
	    $(addprefix $(srcdir)/,$(filter %.c,$(AGENT_FILES))) -o $@.elf \
	    && $(OBJCOPY) -O binary -j .text $@.elf $@

# -ltagprof is a linker script, since a linker takes from a library only what the program refers to.
startexecdir = $(libdir)
startexec_DATA = libtagprof.a libtagprof-start.o

libtagprof.a:
	$(AM_V_GEN)echo 'INPUT(libtagprof-start.o)' >$@

libtagprof-start.o: runtime/start/start.c runtime/agent/channel.h $(STUB_FILES) Makefile
	$(AM_V_GEN)$(CC) $(call bare_flags,$(ARCH)) -fPIC -DINSTALLED_TOOL='"$(bindir)/tagprof"' -r \
	    $(srcdir)/runtime/start/start.c $(srcdir)/runtime/stub/anchor.c -o $@ \
	    && $(OBJCOPY) --localize-hidden $@

EXTRA_DIST += $(BARE_FILES) $(STUB_FILES) $(AGENT_FILES) $(ARCH_FILES) runtime/start/start.c \
	runtime/stub/keeper.c
CLEANFILES += $(foreach image,stub keeper agent,$(image).image $(image).image.elf) $(startexec_DATA)

noinst_LIBRARIES += runtime/librecorder.a
runtime_librecorder_a_CCASFLAGS = -DIMAGES=agent
runtime_librecorder_a_SOURCES = \
	runtime/bare/embed.S \
	runtime/recorder/access.c \
	runtime/recorder/access.h \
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
	runtime/recorder/generated.c \
	runtime/recorder/generated.h \
	runtime/recorder/halt.c \
	runtime/recorder/halt.h \
	runtime/recorder/harvest.c \
	runtime/recorder/journal.c \
	runtime/recorder/journal.h \
	runtime/recorder/latency.c \
	runtime/recorder/latency.h \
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
	runtime/recorder/sources.c \
	runtime/recorder/sources.h \
	runtime/recorder/symbols.c \
	runtime/recorder/target.c \
	runtime/recorder/target.h \
	runtime/recorder/timers.c \
	runtime/recorder/calls.c \
	runtime/recorder/values.c \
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

runtime/bare/librecorder_a-embed.$(OBJEXT): agent.image
