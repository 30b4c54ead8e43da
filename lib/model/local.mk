# The cache and branch models.
tagprof_SOURCES += tools/calibrate.c tools/explain.c tools/model.c
