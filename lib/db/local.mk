# The profile database.
tagprof_SOURCES += tools/db.c
