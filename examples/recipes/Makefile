# make TAGPROF=1
ifdef TAGPROF
override CFLAGS += -fplugin=$(shell tagprof --print-plugin)
endif

hello: ../hello.c
	$(CC) -O2 $(CFLAGS) $(LDFLAGS) $< -o $@
