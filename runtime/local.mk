# The stub and the agent run inside users' programs.  Each is a flat image with no library and
# no relocations, so neither takes the user's CFLAGS.  The argument is the back end.
bare_flags = -std=gnu17 $(WARNINGS) -Os -fno-stack-protector -fvisibility=hidden -U_FORTIFY_SOURCE \
	-D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/runtime/bare/arch/$1 -I$(srcdir)/lib/abi/arch/$1 \
	@$(srcdir)/runtime/bare/arch/$1/flags -nostdlib
image_flags = $(bare_flags) -fPIE -ffreestanding -fno-builtin -fno-jump-tables \
	-fno-asynchronous-unwind-tables -static-pie \
	-Wl,--build-id=none,-T,$(srcdir)/runtime/bare/image.ld
BARE_FILES = $(ABI_FILES) runtime/bare/bare.h runtime/bare/image.ld
ARCH_FILES = $(wildcard $(srcdir)/runtime/*/arch/*/*)

STUB_FILES = \
	runtime/stub/anchor.c \
	runtime/stub/names.c \
	runtime/stub/registry.c \
	runtime/stub/stub.c \
	runtime/stub/stub.h
NAMER_FILES = runtime/stub/namer.c runtime/stub/names.c runtime/stub/registry.c runtime/stub/stub.h
AGENT_FILES = \
	runtime/agent/agent.c \
	runtime/agent/agent.h \
	runtime/agent/allocators.c \
	runtime/agent/arch/base-in-thread.h \
	runtime/agent/arch/whole-state.h \
	runtime/agent/follow.c \
	runtime/agent/heap.c \
	runtime/agent/heap.h \
	runtime/agent/journal.c \
	runtime/agent/locking.c \
	runtime/agent/message.c \
	runtime/agent/origins.c \
	runtime/agent/patch.c \
	runtime/agent/probes.c \
	runtime/agent/registry.c \
	runtime/agent/sampling.c \
	runtime/agent/sandbox.c \
	runtime/agent/sheets.c \
	runtime/agent/sheets.h \
	runtime/agent/signals.c \
	runtime/agent/signals.h \
	runtime/agent/slabs.c \
	runtime/agent/system-calls.c \
	runtime/agent/thread-state.c \
	runtime/agent/timers.c \
	runtime/agent/undo.c

stub.image: $(STUB_FILES) $(BARE_FILES) $(ARCH_FILES)
	$(AM_V_GEN)$(STUB_CC) $(call image_flags,$(PLUGIN_ARCH)) \
	    $(addprefix $(srcdir)/,$(filter %.c,$(STUB_FILES))) -o $@.elf \
	    && $(STUB_OBJCOPY) -O binary -j .text $@.elf $@

keeper.image: runtime/stub/keeper.c runtime/stub/stub.h $(BARE_FILES) $(ARCH_FILES)
	$(AM_V_GEN)$(STUB_CC) $(call image_flags,$(PLUGIN_ARCH)) $(srcdir)/runtime/stub/keeper.c \
	    -o $@.elf && $(STUB_OBJCOPY) -O binary -j .text $@.elf $@

namer.image: $(NAMER_FILES) $(BARE_FILES) $(ARCH_FILES)
	$(AM_V_GEN)$(STUB_CC) $(call image_flags,$(PLUGIN_ARCH)) \
	    $(addprefix $(srcdir)/,$(filter %.c,$(NAMER_FILES))) -o $@.elf \
	    && $(STUB_OBJCOPY) -O binary -j .text $@.elf $@

agent.image: $(AGENT_FILES) $(BARE_FILES) $(ARCH_FILES)
	$(AM_V_GEN)$(CC) $(call image_flags,$(ARCH)) $(srcdir)/runtime/agent/arch/$(ARCH)/machine.c \
	    $(addprefix $(srcdir)/,$(filter %.c,$(AGENT_FILES))) -o $@.elf \
	    && $(OBJCOPY) -O binary -j .text $@.elf $@

# -ltagprof is a linker script, since a linker takes from a library only what the program refers to.
startexecdir = $(libdir)
startexec_DATA = libtagprof.a libtagprof-start.o

libtagprof.a:
	$(AM_V_GEN)echo 'INPUT(libtagprof-start.o)' >$@

libtagprof-start.o: runtime/start/start.c $(STUB_FILES) $(BARE_FILES) Makefile
	$(AM_V_GEN)$(CC) $(call bare_flags,$(ARCH)) -fPIC -DINSTALLED_TOOL='"$(bindir)/tagprof"' -r \
	    $(srcdir)/runtime/start/start.c $(srcdir)/runtime/stub/anchor.c -o $@ \
	    && $(OBJCOPY) --localize-hidden $@

EXTRA_DIST += $(BARE_FILES) $(STUB_FILES) $(AGENT_FILES) $(ARCH_FILES) runtime/start/start.c \
	runtime/stub/keeper.c runtime/stub/namer.c
CLEANFILES += $(foreach image,stub keeper namer agent,$(image).image $(image).image.elf) $(startexec_DATA)

noinst_LIBRARIES += runtime/librecorder.a
runtime_librecorder_a_CCASFLAGS = -DIMAGES=agent
runtime_librecorder_a_SOURCES = \
	runtime/bare/embed.S \
	runtime/recorder/arch/arch.h \
	runtime/recorder/arch/base-in-thread.h \
	runtime/recorder/arch/calls.h \
	runtime/recorder/arch/entries.h \
	runtime/recorder/arch/errand-frame.h \
	runtime/recorder/arch/hooks.h \
	runtime/recorder/arch/leaf-door.h \
	runtime/recorder/arch/multiplexers.h \
	runtime/recorder/arch/polling.h \
	runtime/recorder/arch/register-sets.h \
	runtime/recorder/attach/attach.c \
	runtime/recorder/attach/attach.h \
	runtime/recorder/attach/withdraw.c \
	runtime/recorder/checkpoint.c \
	runtime/recorder/control/blocked-calls.c \
	runtime/recorder/control/blocked-calls.h \
	runtime/recorder/control/halt.c \
	runtime/recorder/control/halt.h \
	runtime/recorder/control/remainders.c \
	runtime/recorder/control/remainders.h \
	runtime/recorder/control/remote.c \
	runtime/recorder/control/remote.h \
	runtime/recorder/control/sequel.c \
	runtime/recorder/control/sequel.h \
	runtime/recorder/control/session.c \
	runtime/recorder/control/session.h \
	runtime/recorder/control/target.c \
	runtime/recorder/control/target.h \
	runtime/recorder/control/timeouts.c \
	runtime/recorder/control/timeouts.h \
	runtime/recorder/control/transfers.c \
	runtime/recorder/control/transfers.h \
	runtime/recorder/count/agent-calls.c \
	runtime/recorder/count/agent-calls.h \
	runtime/recorder/count/agents.c \
	runtime/recorder/count/agents.h \
	runtime/recorder/count/counting.c \
	runtime/recorder/count/counting.h \
	runtime/recorder/count/endings.c \
	runtime/recorder/count/endings.h \
	runtime/recorder/count/following.c \
	runtime/recorder/count/following.h \
	runtime/recorder/count/guards.c \
	runtime/recorder/count/guards.h \
	runtime/recorder/count/harvest.c \
	runtime/recorder/count/harvest.h \
	runtime/recorder/count/in-flight.c \
	runtime/recorder/count/in-flight.h \
	runtime/recorder/count/latency.c \
	runtime/recorder/count/latency.h \
	runtime/recorder/count/previews.c \
	runtime/recorder/count/previews.h \
	runtime/recorder/count/probes.c \
	runtime/recorder/count/probes.h \
	runtime/recorder/count/readings.c \
	runtime/recorder/count/readings.h \
	runtime/recorder/count/selection.c \
	runtime/recorder/count/selection.h \
	runtime/recorder/count/site-code.c \
	runtime/recorder/count/site-code.h \
	runtime/recorder/count/sites.c \
	runtime/recorder/count/sites.h \
	runtime/recorder/count/standstill.c \
	runtime/recorder/count/standstill.h \
	runtime/recorder/count/thread-hooks.c \
	runtime/recorder/count/thread-hooks.h \
	runtime/recorder/count/timers.c \
	runtime/recorder/count/windows.c \
	runtime/recorder/count/windows.h \
	runtime/recorder/enrol.c \
	runtime/recorder/enrol.h \
	runtime/recorder/heap/allocators.c \
	runtime/recorder/heap/allocators.h \
	runtime/recorder/heap/heap.c \
	runtime/recorder/heap/heap.h \
	runtime/recorder/heap/paths.c \
	runtime/recorder/heap/paths.h \
	runtime/recorder/heap/watch.c \
	runtime/recorder/kernel/family.c \
	runtime/recorder/kernel/family.h \
	runtime/recorder/kernel/mapped.c \
	runtime/recorder/kernel/mapped.h \
	runtime/recorder/kernel/memory.c \
	runtime/recorder/kernel/memory.h \
	runtime/recorder/kernel/proc.c \
	runtime/recorder/kernel/proc.h \
	runtime/recorder/kernel/schedule.c \
	runtime/recorder/kernel/schedule.h \
	runtime/recorder/kernel/sleep-time.c \
	runtime/recorder/kernel/sleep-time.h \
	runtime/recorder/launch.c \
	runtime/recorder/launch.h \
	runtime/recorder/process/epilogue.c \
	runtime/recorder/process/epilogue.h \
	runtime/recorder/process/frame-expressions.c \
	runtime/recorder/process/frame-expressions.h \
	runtime/recorder/process/frame-pointers.c \
	runtime/recorder/process/frame-pointers.h \
	runtime/recorder/process/frame-rules.c \
	runtime/recorder/process/frame-rules.h \
	runtime/recorder/process/generated.c \
	runtime/recorder/process/generated.h \
	runtime/recorder/process/idle-modules.c \
	runtime/recorder/process/journal.c \
	runtime/recorder/process/journal.h \
	runtime/recorder/process/module.c \
	runtime/recorder/process/module.h \
	runtime/recorder/process/process.c \
	runtime/recorder/process/process.h \
	runtime/recorder/process/registry.c \
	runtime/recorder/process/registry.h \
	runtime/recorder/process/sources.c \
	runtime/recorder/process/sources.h \
	runtime/recorder/process/symbols.c \
	runtime/recorder/process/unwind.c \
	runtime/recorder/process/unwind.h \
	runtime/recorder/recorder.c \
	runtime/recorder/recorder.h \
	runtime/recorder/relay.c \
	runtime/recorder/relay.h \
	runtime/recorder/run-attached.c \
	runtime/recorder/run-command.c \
	runtime/recorder/run.h \
	runtime/recorder/sweep.c \
	runtime/recorder/sample/agent-samples.c \
	runtime/recorder/sample/attribute.c \
	runtime/recorder/sample/attribute.h \
	runtime/recorder/sample/brief-threads.c \
	runtime/recorder/sample/brief-threads.h \
	runtime/recorder/sample/copy-size.c \
	runtime/recorder/sample/copy-size.h \
	runtime/recorder/sample/cpu-timer.c \
	runtime/recorder/sample/cpu-timer.h \
	runtime/recorder/sample/data-address.c \
	runtime/recorder/sample/data-address.h \
	runtime/recorder/sample/drain.c \
	runtime/recorder/sample/events.c \
	runtime/recorder/sample/events.h \
	runtime/recorder/sample/ring.c \
	runtime/recorder/sample/ring.h \
	runtime/recorder/sample/sampler.c \
	runtime/recorder/sample/sampler.h \
	runtime/recorder/sample/feeds.c \
	runtime/recorder/sample/feeds.h \
	runtime/recorder/sample/spooler.c \
	runtime/recorder/sample/spooler.h \
	runtime/recorder/sample/stack-tags.c \
	runtime/recorder/sample/stack-tags.h \
	runtime/recorder/sample/teams.c \
	runtime/recorder/sample/teams.h \
	runtime/recorder/sample/timekeeper.c \
	runtime/recorder/sample/timekeeper.h \
	runtime/recorder/wait/cause.c \
	runtime/recorder/wait/cause.h \
	runtime/recorder/wait/ledger.c \
	runtime/recorder/wait/ledger.h \
	runtime/recorder/wait/look.c \
	runtime/recorder/wait/look.h \
	runtime/recorder/wait/trail.c \
	runtime/recorder/wait/trail.h \
	runtime/recorder/wait/waits.c \
	runtime/recorder/wait/waits.h \
	runtime/recorder/write/metadata.c \
	runtime/recorder/write/metadata.h \
	runtime/recorder/write/output.c \
	runtime/recorder/write/output.h
nodist_runtime_librecorder_a_SOURCES = \
	runtime/recorder/arch/calls.c \
	runtime/recorder/arch/code.c \
	runtime/recorder/arch/door.c \
	runtime/recorder/arch/entries.c \
	runtime/recorder/arch/errand.c \
	runtime/recorder/arch/hooks.c \
	runtime/recorder/arch/moves.c \
	runtime/recorder/arch/registers.c \
	runtime/recorder/arch/sites.c

runtime/bare/librecorder_a-embed.$(OBJEXT): agent.image
