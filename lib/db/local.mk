# The profile database.
lib_libprofile_a_SOURCES += \
	lib/db/check/baseline.c \
	lib/db/check/baseline.h \
	lib/db/check/check.c \
	lib/db/check/plateaus.c \
	lib/db/check/plateaus.h \
	lib/db/check/student.c \
	lib/db/check/student.h \
	lib/db/draft-values.c \
	lib/db/draft.c \
	lib/db/draft.h \
	lib/db/engine/engine.h \
	lib/db/engine/libpq.c \
	lib/db/engine/libpq.h \
	lib/db/engine/list.c \
	lib/db/engine/list.h \
	lib/db/engine/open.c \
	lib/db/engine/postgresql.c \
	lib/db/engine/schema-text.S \
	lib/db/engine/session.c \
	lib/db/engine/session.h \
	lib/db/engine/sqlite.c \
	lib/db/history.c \
	lib/db/input.c \
	lib/db/input.h \
	lib/db/metadata/condition.c \
	lib/db/metadata/condition.h \
	lib/db/metadata/metadata-file.c \
	lib/db/metadata/metadata-table.c \
	lib/db/metadata/metadata.c \
	lib/db/metadata/metadata.h \
	lib/db/metadata/quantity.c \
	lib/db/metadata/quantity.h \
	lib/db/metadata/trials.c \
	lib/db/metadata/trials.h \
	lib/db/metadata/views.c \
	lib/db/metadata/views.h \
	lib/db/parts.c \
	lib/db/store/metrics.c \
	lib/db/store/metrics.h \
	lib/db/store/recordings.c \
	lib/db/store/recordings.h \
	lib/db/store/restore-values.c \
	lib/db/store/restore.c \
	lib/db/store/restore.h \
	lib/db/store/restorer.h \
	lib/db/store/save.c \
	lib/db/store/save.h \
	lib/db/store/spread.c \
	lib/db/store/spread.h \
	lib/db/store/summary.c \
	lib/db/store/summary.h \
	lib/db/store/upgrade.c
tagprof_SOURCES += \
	tools/db-check.c \
	tools/db-history.c \
	tools/db-list.c \
	tools/db-load.c \
	tools/db-output.c \
	tools/db-show.c \
	tools/db-subject.c \
	tools/db-view.c \
	tools/db.c \
	tools/db.h
LIBRARY_LIBS += $(SQLITE_LIBS)
lib/db/engine/libprofile_a-schema-text.$(OBJEXT): lib/db/engine/schema.sql
lib_libprofile_a_CCASFLAGS += -Wa,-I$(srcdir)/lib/db/engine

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
dist_doc_DATA += doc/database.md lib/db/engine/schema.sql
dist_man_MANS += doc/tagprof-db.1

BATS_TESTS += testsuite/db.bats testsuite/db-check.bats testsuite/db-postgresql.bats
if HAVE_CMOCKA
check_PROGRAMS += testsuite/unit/baseline-test testsuite/unit/db-test
endif

BENCH_PARTS += db
EXTRA_PROGRAMS += testsuite/bench/db-data
testsuite_bench_db_data_LDADD = $(LIBRARY_LIBS)
EXTRA_DIST += testsuite/bench/db
