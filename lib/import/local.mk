# Other profilers' files.
lib_libprofile_a_SOURCES += \
	lib/import/load.c \
	lib/import/load.h
