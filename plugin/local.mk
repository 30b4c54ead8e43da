pluginexecdir = $(pkglibdir)/gcc-$(PLUGIN_GCC_VERSION)-$(PLUGIN_ARCH)
pluginexec_PROGRAMS = tagprof.so
pluginheaderdir = $(pluginexecdir)/include
pluginheader_HEADERS = include/tagprof.h

chooserexecdir = $(pkglibdir)
chooserexec_PROGRAMS = plugin/tagprof.so
plugin_tagprof_so_SOURCES = plugin/chooser.c
plugin_tagprof_so_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
plugin_tagprof_so_LDFLAGS = -shared -Wl,-soname,tagprof.so
plugin_tagprof_so_LDADD = -ldl

PLUGIN_INCLUDES = -I$(srcdir) -isystem $(GCC_PLUGIN_INCLUDE)
PLUGIN_FLAGS = -std=gnu++14 $(WARNINGS) -fPIC -fvisibility=hidden -fno-rtti -fno-exceptions
tagprof_so_CPPFLAGS = $(PLUGIN_INCLUDES)
tagprof_so_CXXFLAGS = $(PLUGIN_FLAGS) -include plugin/common/gcc.h
tagprof_so_CCASFLAGS = -DIMAGES=stub,keeper,namer
tagprof_so_LDFLAGS = -shared -Wl,--exclude-libs,ALL
tagprof_so_LDADD = lib/libcore.a $(XXHASH_LIBS) $(IBERTY_LIBS)
tagprof_so_SOURCES = \
	runtime/bare/embed.S \
	plugin/arch/arch.h \
	plugin/arch/common.cc \
	plugin/code/editor.cc \
	plugin/code/editor.h \
	plugin/code/graph.cc \
	plugin/code/graph.h \
	plugin/code/liveness.cc \
	plugin/code/marker.cc \
	plugin/code/marker.h \
	plugin/common/blocks.cc \
	plugin/common/blocks.h \
	plugin/common/callees.cc \
	plugin/common/callees.h \
	plugin/common/dependencies.cc \
	plugin/common/dependencies.h \
	plugin/common/gcc.h \
	plugin/common/line-directives.cc \
	plugin/common/line-directives.h \
	plugin/common/names.cc \
	plugin/common/names.h \
	plugin/common/pass.h \
	plugin/common/paths.cc \
	plugin/common/paths.h \
	plugin/common/precompiled.cc \
	plugin/common/precompiled.h \
	plugin/common/tokens.h \
	plugin/count/counters.cc \
	plugin/count/counters.h \
	plugin/count/describe.cc \
	plugin/count/describe.h \
	plugin/count/guards.cc \
	plugin/count/guards.h \
	plugin/count/induction.cc \
	plugin/count/induction.h \
	plugin/count/loops.cc \
	plugin/count/loops.h \
	plugin/count/probes.cc \
	plugin/count/probes.h \
	plugin/count/sites.cc \
	plugin/count/sites.h \
	plugin/feedback/annotate.cc \
	plugin/feedback/finder.cc \
	plugin/feedback/finder.h \
	plugin/feedback/promote.cc \
	plugin/feedback/recorded.cc \
	plugin/feedback/recorded.h \
	plugin/feedback/use.cc \
	plugin/feedback/weights.cc \
	plugin/feedback/weights.h \
	plugin/feedback/use.h \
	plugin/main.cc \
	plugin/source/as-written.cc \
	plugin/source/graph.cc \
	plugin/source/loops.cc \
	plugin/source/passes.cc \
	plugin/source/simplify.cc \
	plugin/source/tail-calls.cc \
	plugin/source/tally.cc \
	plugin/source/tally.h \
	plugin/tags/arguments.cc \
	plugin/tags/arguments.h \
	plugin/tags/copied-code.cc \
	plugin/tags/coroutines.cc \
	plugin/tags/coroutines.h \
	plugin/tags/halves.cc \
	plugin/tags/halves.h \
	plugin/tags/mark-statements.cc \
	plugin/tags/openmp.cc \
	plugin/tags/openmp.h \
	plugin/tags/passes.h \
	plugin/tags/pragmas.cc \
	plugin/tags/regions.cc \
	plugin/tags/regions.h \
	plugin/tags/reserve-register.cc \
	plugin/tags/rules.cc \
	plugin/tags/rules.h \
	plugin/tags/set-register.cc \
	plugin/tags/statement-end.cc \
	plugin/tags/statement-end.h \
	plugin/tags/switch-arms.cc \
	plugin/tags/switch-arms.h \
	plugin/tags/tail-chains.cc \
	plugin/tags/tail-chains.h \
	plugin/tags/timer-placement.cc \
	plugin/tags/timers.cc \
	plugin/tags/timers.h \
	plugin/tags/turns.cc \
	plugin/tags/turns.h \
	plugin/unit/contexts.cc \
	plugin/unit/contexts.h \
	plugin/unit/loop-lines.cc \
	plugin/unit/loop-lines.h \
	plugin/unit/points.cc \
	plugin/unit/points.h \
	plugin/unit/unit.cc \
	plugin/unit/unit.h
nodist_tagprof_so_SOURCES = plugin/arch/arch.cc
EXTRA_DIST += $(wildcard $(srcdir)/plugin/arch/*/*)

# Reading GCC's headers takes longer than compiling the plugin, so that is done once.
PRECOMPILED = plugin/common/gcc.h.gch
$(PRECOMPILED): plugin/common/gcc.h $(filter %.h,$(lib_libcore_a_SOURCES)) $(ABI_FILES) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CXX) $(DEFS) $(PLUGIN_INCLUDES) $(CPPFLAGS) \
	    $(PLUGIN_FLAGS) $(CXXFLAGS) -x c++-header $< -o $@
$(filter plugin/%,$(tagprof_so_OBJECTS)): $(PRECOMPILED)
CLEANFILES += $(PRECOMPILED)

runtime/bare/tagprof_so-embed.$(OBJEXT): stub.image keeper.image namer.image

# GCC hands -fplugin=tagprof.so to dlopen.  That finds it in ldconfig's cache, which lists a
# file by its SONAME if its own name starts with "lib".
install-exec-hook: install-report-link
	cd '$(DESTDIR)$(libdir)' && rm -f libtagprof-plugin.so \
	    && $(LN_S) $(PACKAGE)/tagprof.so libtagprof-plugin.so
	-test -n '$(DESTDIR)' || test ! -w /etc/ld.so.cache || PATH="$$PATH:/sbin" ldconfig

uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)/libtagprof-plugin.so' '$(DESTDIR)$(libdir)/tagprof.so' \
	    '$(DESTDIR)$(bindir)/tagprof-report'
