# The profile database.
lib_libprofile_a_SOURCES += \
	lib/db/check.c \
	lib/db/condition.c \
	lib/db/condition.h \
	lib/db/draft-values.c \
	lib/db/draft.c \
	lib/db/draft.h \
	lib/db/engine.h \
	lib/db/history.c \
	lib/db/input.c \
	lib/db/input.h \
	lib/db/libpq.c \
	lib/db/libpq.h \
	lib/db/list.c \
	lib/db/list.h \
	lib/db/metadata-file.c \
	lib/db/metadata-table.c \
	lib/db/metadata.c \
	lib/db/metadata.h \
	lib/db/metrics.c \
	lib/db/metrics.h \
	lib/db/open.c \
	lib/db/parts.c \
	lib/db/postgresql.c \
	lib/db/quantity.c \
	lib/db/quantity.h \
	lib/db/recordings.c \
	lib/db/recordings.h \
	lib/db/restore-values.c \
	lib/db/restore.c \
	lib/db/restore.h \
	lib/db/restorer.h \
	lib/db/save.c \
	lib/db/save.h \
	lib/db/schema-text.S \
	lib/db/session.c \
	lib/db/session.h \
	lib/db/spread.c \
	lib/db/spread.h \
	lib/db/sqlite.c \
	lib/db/student.c \
	lib/db/student.h \
	lib/db/summary.c \
	lib/db/summary.h \
	lib/db/trials.c \
	lib/db/trials.h \
	lib/db/views.c \
	lib/db/views.h
tagprof_SOURCES += \
	tools/db-check.c \
	tools/db-history.c \
	tools/db-list.c \
	tools/db-load.c \
	tools/db-output.c \
	tools/db-plot.c \
	tools/db-show.c \
	tools/db-view.c \
	tools/db.c \
	tools/db.h
LIBRARY_LIBS += $(SQLITE_LIBS)
lib/db/libprofile_a-schema-text.$(OBJEXT): lib/db/schema.sql
lib_libprofile_a_CCASFLAGS += -Wa,-I$(srcdir)/lib/db

# The library is what its functions need of the archives.  The linker finds it by way of a script,
# which unlike a link needs no rules to be installed.
include_HEADERS += include/tagprof-db.h
dbexecdir = $(libdir)
dbexec_PROGRAMS = libtagprof-db.so.0
dbexec_DATA = libtagprof-db.so
libtagprof_db_so_0_SOURCES =
DB_API_OBJECTS = $(filter lib/db/%,$(lib_libprofile_a_OBJECTS))
libtagprof_db_so_0_LDADD = $(DB_API_OBJECTS) $(LIBRARY_LIBS)
libtagprof_db_so_0_DEPENDENCIES = lib/libprofile.a lib/libcore.a runtime/librecorder.a lib/db/exports.map
libtagprof_db_so_0_LDFLAGS = -shared -pthread -Wl,-soname,libtagprof-db.so.0 -Wl,-z,defs -Wl,--as-needed \
	-Wl,--version-script=$(srcdir)/lib/db/exports.map

libtagprof-db.so:
	$(AM_V_GEN)echo 'INPUT(libtagprof-db.so.0)' >$@

pkgconfig_DATA += tagprof-db.pc
tagprof-db.pc: lib/db/tagprof-db.pc.in Makefile
	$(AM_V_GEN)sed -e 's|@includedir[@]|$(includedir)|' -e 's|@libdir[@]|$(libdir)|' \
	    -e 's|@VERSION[@]|$(VERSION)|' $< >$@

CLEANFILES += libtagprof-db.so tagprof-db.pc
EXTRA_DIST += lib/db/exports.map lib/db/tagprof-db.pc.in
dist_doc_DATA += doc/database.md lib/db/schema.sql
dist_man_MANS += doc/tagprof-db.1

BATS_TESTS += testsuite/db.bats testsuite/db-postgresql.bats
if HAVE_CMOCKA
check_PROGRAMS += testsuite/unit/db-test
endif

BENCH_PARTS += db
EXTRA_PROGRAMS += testsuite/bench/db-data
testsuite_bench_db_data_LDADD = $(LIBRARY_LIBS)
EXTRA_DIST += testsuite/bench/db
