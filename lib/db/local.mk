# The profile database.
tagprof_SOURCES += tools/db.c
lib_libprofile_a_SOURCES += \
	lib/db/engine.h \
	lib/db/input.c \
	lib/db/input.h \
	lib/db/libpq.c \
	lib/db/libpq.h \
	lib/db/postgresql.c \
	lib/db/sqlite.c
LIBRARY_LIBS += $(SQLITE_LIBS)
