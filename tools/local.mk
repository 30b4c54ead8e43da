LIBRARY_LIBS = runtime/librecorder.a lib/libprofile.a lib/libcore.a $(DW_LIBS) $(IBERTY_LIBS) \
	$(JANSSON_LIBS) $(PFM_LIBS) $(XXHASH_LIBS) $(ZSTD_LIBS) $(ZYDIS_LIBS) \
	$(CAPSTONE_LIBS) $(PROTOBUF_LIBS) $(ZLIB_LIBS) $(CSV_LIBS) -lresolv -lm

bin_PROGRAMS = tagprof
tagprof_SOURCES = \
	tools/annotate.c \
	tools/diff.c \
	tools/doctor.c \
	tools/inspect.c \
	tools/main.c \
	tools/options.c \
	tools/record.c \
	tools/report.c \
	tools/terminal.c \
	tools/terminal.h \
	tools/top.c \
	tools/tools.h \
	tools/viewing.c \
	tools/viewing.h
tagprof_CPPFLAGS = $(AM_CPPFLAGS) \
	-DPLUGIN_FROM_BINDIR="\"$$(realpath -ms --relative-to='$(bindir)' '$(pkglibdir)')\""
tagprof_LDADD = $(LIBRARY_LIBS)
tagprof_LDFLAGS = -pthread

all-local: tagprof-report
tagprof-report: tagprof$(EXEEXT)
	$(AM_V_GEN)rm -f $@ && $(LN_S) $< $@
CLEANFILES += tagprof-report

completiondir = $(datadir)/bash-completion/completions
EXTRA_DIST += tools/completion.bash

.PHONY: install-report-link
install-report-link:
	cd '$(DESTDIR)$(bindir)' && rm -f tagprof-report && $(LN_S) tagprof tagprof-report

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	for name in tagprof tagprof-report; do \
	    $(INSTALL_DATA) $(srcdir)/tools/completion.bash '$(DESTDIR)$(completiondir)'/$$name; \
	done

uninstall-local:
	rm -f '$(DESTDIR)$(completiondir)/tagprof' '$(DESTDIR)$(completiondir)/tagprof-report'
