/* What to say of a file that no importer knows.  */
#include "lib/import/common/importers.h"

#include <string.h>

#define COMPILED_CODE \
    "not a tagprof recording, but compiled code; beside a recording, it shows what never ran"

static const char *advice_by_magic(const struct contents *contents)
{
    static const char *const relatives[][2] = {
        {"\177ELF", COMPILED_CODE},
        {"!<arch>\n", COMPILED_CODE},
        {"gmon", "this is gprof's raw data; run 'gprof PROGRAM gmon.out', and give its output"},
        {"HPCTOOLKIT", "this is a part of an HPCToolkit database; give its folder"},
        {"HPCPROF-", "this is a part of an HPCToolkit database; give its folder"},
        {"HPCRUN-", "this is hpcrun's raw data; run hpcprof on it, and give the database's folder"},
        {"CUBEX.", "this is a part of a Cube 4 profile; give the .cubex file"},
        {"PK\3\4", "this is a zip archive or a workbook; unpack it, or save the sheet as CSV"},
        {"BZh", "it is packed by bzip2; unpack it, or use gzip"},
        {"\3757zXZ", "it is packed by xz; unpack it, or use gzip"},
        {"\x28\xb5\x2f\xfd", "it is packed by zstd; unpack it, or use gzip"},
    };

    for (size_t i = 0; i < COUNT_OF(relatives); i++)
        if (contents_start_with(contents, relatives[i][0], strlen(relatives[i][0])))
            return relatives[i][1];
    return NULL;
}

/* Whether it has whole lines of text, and then a zero.  */
static bool has_stray_zero(const struct contents *contents)
{
    const char *c = contents->text;

    while ((unsigned char)*c >= ' ' || (*c && strchr("\t\r\n", *c)))
        c++;
    return !*c && c < contents->text + contents->length && strchr(contents->text, '\n');
}

void import_reject(struct import *import)
{
    const struct contents *contents = &import->contents;
    const size_t first_line = strcspn(contents->text, "\r\n");
    const bool may_be_table =
        contents->text[first_line] && strcspn(contents->text, ",;\t") < first_line;

    if (!contents->bytes.count) {
        import_fail(import, "the file is empty");
    } else if (advice_by_magic(contents)) {
        import_fail(import, "%s", advice_by_magic(contents));
    } else if (has_stray_zero(contents)) {
        import->rest = contents->text;
        while (take_line(import))
            continue;
    } else {
        import_fail(
            import,
            "not a tagprof recording, nor a profile in a format that tagprof-import(7) lists%s",
            may_be_table ? "; a table of timers needs a heading with a column 'name', and rows of "
                           "numbers right below"
                         : "");
    }
}
