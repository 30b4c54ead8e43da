# Split annotations.
tagprof_so_SOURCES += plugin/split/split.cc plugin/split/split.h
