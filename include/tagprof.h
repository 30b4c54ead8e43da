/* tagprof's interface for programs.  It needs no library, and without -fplugin=tagprof.so it
   compiles to nothing.  See tagprof(7).  */
#ifndef TAGPROF_H
#define TAGPROF_H

#include <stdint.h>

/* A tag whose name is known only at run time.  It lasts as long as the process, and any thread
   or module may use it.  Zero is no tag, and entering it changes nothing.  */
typedef uint64_t tagprof_tag;

#ifdef __TAGPROF__

#define TAGPROF_PRAGMA_TEXT_(...) _Pragma(#__VA_ARGS__)

/* TAGPROF_PRAGMA(begin(operator, "Scan")) is that pragma, without the warning about an unknown
   pragma in builds that lack the plugin.  */
#define TAGPROF_PRAGMA(...) TAGPROF_PRAGMA_TEXT_(tagprof __VA_ARGS__)

#define TAGPROF_STUB_(name) \
    __asm__("__tagprof_1_" name) __attribute__((__visibility__("hidden"), __nothrow__, __leaf__))

/* Returns the tag with this LEVEL and NAME, which are copied.  A pragma with the same two
   marks the same tag.  Safe in threads and signal handlers; errno is unchanged.  */
extern tagprof_tag tagprof_intern(const char *level, const char *name) TAGPROF_STUB_("intern");

/* The plugin supplies the second argument.  */
extern void tagprof_enter_(tagprof_tag, void *) TAGPROF_STUB_("enter");
extern void tagprof_leave_(tagprof_tag, void *) TAGPROF_STUB_("leave");

/* The thread's work belongs to TAG from tagprof_enter until the tagprof_leave that matches it,
   or until the function that called tagprof_enter ends.  Pairs nest, 14 deep in one function.  */
#define tagprof_enter(tag) tagprof_enter_((tag), (void *)0)
#define tagprof_leave(tag) tagprof_leave_((tag), (void *)0)

#else

#define TAGPROF_PRAGMA(...)

static __inline__ __attribute__((__always_inline__)) tagprof_tag tagprof_intern(const char *level,
                                                                                const char *name)
{
    (void)level;
    (void)name;
    return 0;
}

#define tagprof_enter(tag) ((void)(tag))
#define tagprof_leave(tag) ((void)(tag))

#endif
#endif
