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

tagprof_so_CPPFLAGS = -I$(srcdir) -isystem $(GCC_PLUGIN_INCLUDE)
tagprof_so_CXXFLAGS = -std=gnu++14 $(WARNINGS) -fPIC -fvisibility=hidden -fno-rtti -fno-exceptions
tagprof_so_CCASFLAGS = -DIMAGES=stub,keeper
tagprof_so_LDFLAGS = -shared -Wl,--exclude-libs,ALL
tagprof_so_LDADD = lib/libcore.a $(XXHASH_LIBS) $(IBERTY_LIBS)
tagprof_so_SOURCES = \
	runtime/bare/embed.S \
	plugin/arms.cc \
	plugin/boundaries.cc \
	plugin/calls.cc \
	plugin/counters.cc \
	plugin/describe.cc \
	plugin/editor.cc \
	plugin/feedback/annotate.cc \
	plugin/feedback/finder.cc \
	plugin/feedback/points.cc \
	plugin/feedback/promote.cc \
	plugin/feedback/recorded.cc \
	plugin/feedback/use.cc \
	plugin/graph.cc \
	plugin/induction.cc \
	plugin/liveness.cc \
	plugin/loops.cc \
	plugin/main.cc \
	plugin/mark.cc \
	plugin/marker.cc \
	plugin/names.cc \
	plugin/physical.cc \
	plugin/pragmas.cc \
	plugin/probes.cc \
	plugin/regions.cc \
	plugin/reserve.cc \
	plugin/rules.cc \
	plugin/sites.cc \
	plugin/source/blocks.cc \
	plugin/source/graph.cc \
	plugin/source/loops.cc \
	plugin/source/passes.cc \
	plugin/source/tail.cc \
	plugin/source/tally.cc \
	plugin/source/tidy.cc \
	plugin/source/written.cc \
	plugin/statement.cc \
	plugin/tag-register.cc \
	plugin/tags.cc \
	plugin/timers.cc \
	plugin/unit.cc \
	plugin/arms.h \
	plugin/describe.h \
	plugin/editor.h \
	plugin/feedback/finder.h \
	plugin/feedback/points.h \
	plugin/feedback/recorded.h \
	plugin/feedback/use.h \
	plugin/gcc.h \
	plugin/graph.h \
	plugin/induction.h \
	plugin/loops.h \
	plugin/marker.h \
	plugin/names.h \
	plugin/pass.h \
	plugin/physical.h \
	plugin/probes.h \
	plugin/regions.h \
	plugin/rules.h \
	plugin/sites.h \
	plugin/source/blocks.h \
	plugin/source/tally.h \
	plugin/statement.h \
	plugin/tagprof.h \
	plugin/tags.h \
	plugin/timers.h \
	plugin/tokens.h \
	plugin/unit.h \
	plugin/arch/arch.h
nodist_tagprof_so_SOURCES = plugin/arch/arch.cc
EXTRA_DIST += $(wildcard $(srcdir)/plugin/arch/*/*)

runtime/bare/tagprof_so-embed.$(OBJEXT): stub.image keeper.image

# GCC hands -fplugin=tagprof.so to dlopen.  That finds it in ldconfig's cache, which lists a
# file by its SONAME if its own name starts with "lib".
install-exec-hook: install-report-link
	cd '$(DESTDIR)$(libdir)' && rm -f libtagprof-plugin.so \
	    && $(LN_S) $(PACKAGE)/tagprof.so libtagprof-plugin.so
	-test -n '$(DESTDIR)' || test ! -w /etc/ld.so.cache || PATH="$$PATH:/sbin" ldconfig

uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)/libtagprof-plugin.so' '$(DESTDIR)$(libdir)/tagprof.so' \
	    '$(DESTDIR)$(bindir)/tagprof-report'
