/* What is installed as tagprof.so.  A plugin works only in the GCC that it was built for, so each
   has a folder of its own beside this, which passes control to the right one.  */
#include <dlfcn.h>
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int plugin_is_GPL_compatible;

/* So that ccache, which looks at this file alone, tells one release from the next.  */
static const char release[] __attribute__((used)) = PACKAGE_VERSION;

/* GCC's plugin_gcc_version starts with its version.  */
typedef int plugin_entry(void *arguments, const char *const *version);

static bool find_plugins(glob_t *found)
{
    static const char plugins[] = "gcc-*/tagprof.so";
    Dl_info self;
    char *path = dladdr(&plugin_is_GPL_compatible, &self) ? realpath(self.dli_fname, NULL) : NULL;
    char *pattern = path ? calloc(2 * strlen(path) + sizeof plugins, 1) : NULL;
    char *end = pattern;

    for (const char *c = path; pattern && c <= strrchr(path, '/'); c++) {
        if (strchr("\\*?[", *c))
            *end++ = '\\';
        *end++ = *c;
    }
    if (pattern)
        memcpy(end, plugins, sizeof plugins);

    bool any = pattern && glob(pattern, 0, NULL, found) == 0;
    free(pattern);
    free(path);
    return any;
}

/* From "FOLDER/gcc-VERSION-MACHINE/tagprof.so".  */
static const char *compiler_of(const char *plugin)
{
    return (const char *)memrchr(plugin, '/', (size_t)(strrchr(plugin, '/') - plugin)) +
           sizeof "gcc-";
}

EXPORTED int plugin_init(void *arguments, const char *const *version)
{
    const size_t length = strlen(*version);
    glob_t found = {0};

    /* One for another machine lacks some of its symbols.  */
    for (size_t i = 0, count = find_plugins(&found) ? found.gl_pathc : 0; i < count; i++) {
        const char *compiler = compiler_of(found.gl_pathv[i]);
        void *plugin = strncmp(compiler, *version, length) == 0 && compiler[length] == '-'
                           ? dlopen(found.gl_pathv[i], RTLD_NOW)
                           : NULL;
        plugin_entry *entry = plugin ? (plugin_entry *)dlsym(plugin, "plugin_init") : NULL;
        if (entry) {
            globfree(&found);
            return entry(arguments, version);
        }
    }

    fprintf(stderr, "tagprof: this is GCC %s, and the plugin is installed for", *version);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *compiler = compiler_of(found.gl_pathv[i]);
        fprintf(stderr, "%s %.*s", i ? "," : "", (int)strcspn(compiler, "/"), compiler);
    }
    fprintf(stderr, "%s; install it again, with --with-gcc naming this compiler\n",
            found.gl_pathc ? "" : " none");
    globfree(&found);
    return 1;
}
