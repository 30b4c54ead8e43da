/* tagprof's interface for programs.  It needs no library, and without -fplugin=tagprof.so it
   compiles to nothing.  See tagprof(7).  */
#ifndef TAGPROF_H
#define TAGPROF_H

#include <stddef.h>
#include <stdint.h>

/* A tag whose name is known only at run time.  It lasts as long as the process, and any thread
   or module may use it.  Zero is no tag, and entering it changes nothing.  */
typedef uint64_t tagprof_tag;

/* A thread's tags at all levels, as a value that any thread of the process may use.  Zero has none.
 */
typedef uint64_t tagprof_context;

#ifdef __TAGPROF__

#define TAGPROF_PRAGMA_TEXT_(...) _Pragma(#__VA_ARGS__)

/* TAGPROF_PRAGMA(begin(operator, "Scan")) is that pragma, without the warning about an unknown
   pragma in builds that lack the plugin.  */
#define TAGPROF_PRAGMA(...) TAGPROF_PRAGMA_TEXT_(tagprof __VA_ARGS__)

#define TAGPROF_STUB_(name) \
    __asm__("__tagprof_2_" name) __attribute__((__visibility__("hidden"), __nothrow__, __leaf__))

/* These act on the whole process, and do nothing unless it is being recorded.  The first two
   switch counters and samples on and off; `tagprof record --paused` starts with them off.  */
extern void tagprof_start(void) TAGPROF_STUB_("start");
extern void tagprof_stop(void) TAGPROF_STUB_("stop");

/* Ends a phase, which began with the process or at the last snapshot, and gives it a NAME.  */
extern void tagprof_snapshot(const char *name) TAGPROF_STUB_("snapshot");

/* Adds to the recording's metadata.  Like a phase's name, each is cut to 2047 bytes.  */
extern void tagprof_metadata(const char *key, const char *value) TAGPROF_STUB_("metadata");

/* The same, of the calling thread, or of the phase that the process is in.  */
extern void tagprof_thread_metadata(const char *key, const char *value)
    TAGPROF_STUB_("thread_metadata");
extern void tagprof_phase_metadata(const char *key, const char *value)
    TAGPROF_STUB_("phase_metadata");

/* Returns the tag with this LEVEL and NAME, which are copied.  A pragma with the same two
   marks the same tag.  Safe in threads and signal handlers; errno is unchanged.  */
extern tagprof_tag tagprof_intern(const char *level, const char *name) TAGPROF_STUB_("intern");

/* The same, with a parameter that reports can group by.  NAME is cut to 900 bytes, and KEY to 64.
 */
static __inline__ tagprof_tag tagprof_intern_with(const char *level, const char *name,
                                                  const char *key, uint64_t value)
{
    char text[1000];
    size_t size = 0;
    size_t limit;
    uint64_t place = 1;

    if (!name || !key)
        return tagprof_intern(level, name);
    while (*name && size < 900)
        text[size++] = *name++;
    text[size++] = '\037';
    for (limit = size + 64; *key && size < limit;)
        text[size++] = *key++;
    text[size++] = '=';
    while (value / place >= 10)
        place *= 10;
    for (; place; place /= 10)
        text[size++] = "0123456789"[value / place % 10];
    text[size] = '\0';
    return tagprof_intern(level, text);
}

/* Gives the thread's work to TAG until the next call, wherever no other tag of its level has it.
   Returns the last one.  A thread has one such tag, and starts with none.  */
extern tagprof_tag tagprof_set(tagprof_tag tag) TAGPROF_STUB_("set");

/* Gives TAG to code that was made at run time, and its callees, until the addresses are mapped
   again.  */
extern void tagprof_map_code(const void *start, size_t size, tagprof_tag tag)
    TAGPROF_STUB_("map_code");

/* The tags that the calling thread is under.  */
extern tagprof_context tagprof_current(void) TAGPROF_STUB_("current");

/* The plugin supplies the second argument.  */
extern tagprof_context tagprof_adopt_(tagprof_context, void *) TAGPROF_STUB_("adopt");
extern void tagprof_enter_(tagprof_tag, void *) TAGPROF_STUB_("enter");
extern void tagprof_leave_(tagprof_tag, void *) TAGPROF_STUB_("leave");

/* The thread's work belongs to TAG from tagprof_enter until the tagprof_leave that matches it,
   or until the function that called tagprof_enter ends.  Pairs nest, 66 deep in one function.  */
#define tagprof_enter(tag) tagprof_enter_((tag), (void *)0)
#define tagprof_leave(tag) tagprof_leave_((tag), (void *)0)

/* Makes CONTEXT the thread's tags, until the next call or until the calling function ends.  Returns
   those that it replaces.  */
#define tagprof_adopt(context) tagprof_adopt_((context), (void *)0)

#else

#define TAGPROF_PRAGMA(...)

#define TAGPROF_EMPTY_ static __inline__ __attribute__((__always_inline__))

TAGPROF_EMPTY_ void tagprof_start(void)
{
}

TAGPROF_EMPTY_ void tagprof_stop(void)
{
}

TAGPROF_EMPTY_ void tagprof_snapshot(const char *name)
{
    (void)name;
}

TAGPROF_EMPTY_ void tagprof_metadata(const char *key, const char *value)
{
    (void)key;
    (void)value;
}

TAGPROF_EMPTY_ tagprof_tag tagprof_intern(const char *level, const char *name)
{
    (void)level;
    (void)name;
    return 0;
}

TAGPROF_EMPTY_ tagprof_tag tagprof_intern_with(const char *level, const char *name, const char *key,
                                               uint64_t value)
{
    (void)key;
    (void)value;
    return tagprof_intern(level, name);
}

TAGPROF_EMPTY_ tagprof_tag tagprof_set(tagprof_tag tag)
{
    (void)tag;
    return 0;
}

TAGPROF_EMPTY_ void tagprof_map_code(const void *start, size_t size, tagprof_tag tag)
{
    (void)start;
    (void)size;
    (void)tag;
}

TAGPROF_EMPTY_ tagprof_context tagprof_current(void)
{
    return 0;
}

TAGPROF_EMPTY_ tagprof_context tagprof_adopt(tagprof_context context)
{
    (void)context;
    return 0;
}

#define tagprof_thread_metadata tagprof_metadata
#define tagprof_phase_metadata tagprof_metadata
#define tagprof_enter(tag) ((void)(tag))
#define tagprof_leave(tag) ((void)(tag))

#endif

#if defined __cplusplus && __cplusplus >= 201103L
extern "C++" {

#include <type_traits>
#include <utility>

namespace tagprof
{

/* A run-time tag, until the end of the scope.  The NAME may also be a string with a c_str().  */
class scope
{
public:
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;

    template <typename String, typename = decltype(std::declval<const String &>().c_str())>
    scope(const char *level, const String &name) noexcept : scope(level, name.c_str())
    {
    }

    scope(const char *level, const char *name) noexcept : scope(tagprof_intern(level, name))
    {
    }

#ifdef __TAGPROF__
    explicit scope(tagprof_tag tag) noexcept : m_tag(tag)
    {
        tagprof_enter_(tag, nullptr);
    }

    ~scope()
    {
        tagprof_leave_(m_tag, nullptr);
    }

private:
    tagprof_tag m_tag;
#else
    explicit scope(tagprof_tag) noexcept
    {
    }
#endif
};

#ifdef __TAGPROF__
/* What carry returns.  An adoption ends with the function that makes it.  */
template <typename Callable> struct carried {
    Callable callable;
    tagprof_context context;

    template <typename... Arguments>
    auto operator()(Arguments &&...arguments)
        -> decltype(std::declval<Callable &>()(std::declval<Arguments>()...))
    {
        tagprof_adopt_(context, nullptr);
        return callable(std::forward<Arguments>(arguments)...);
    }

    template <typename... Arguments, typename Constant = const Callable>
    auto operator()(Arguments &&...arguments) const
        -> decltype(std::declval<Constant &>()(std::declval<Arguments>()...))
    {
        tagprof_adopt_(context, nullptr);
        return callable(std::forward<Arguments>(arguments)...);
    }
};

/* A copy of CALLABLE that runs under the tags of this place, whichever thread calls it.  */
template <typename Callable> carried<typename std::decay<Callable>::type> carry(Callable &&callable)
{
    return {std::forward<Callable>(callable), tagprof_current()};
}
#else
template <typename Callable> typename std::decay<Callable>::type carry(Callable &&callable)
{
    return std::forward<Callable>(callable);
}
#endif

} // namespace tagprof
}
#endif
#endif
