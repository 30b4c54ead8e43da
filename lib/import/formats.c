#include "lib/import/common/importers.h"
#include "lib/import/common/xml.h"
#include "lib/import/recording/load.h"

#include <string.h>

static bool recognises_recording(const struct contents *head)
{
    static const char magic[] = "TAGPROF\n";

    return head->bytes.count &&
           memcmp(head->bytes.items, magic,
                  head->bytes.count < strlen(magic) ? head->bytes.count : strlen(magic)) == 0;
}

static void read_recording(struct import *import)
{
    FILE *file = fmemopen(import->contents.bytes.items, import->contents.bytes.count, "rb");

    if (!file) {
        import_fail(import, "there is no memory to read it");
        return;
    }
    import->has_failed =
        !profile_load_recording_from(import->profile, file, import->path, import->failure);
    fclose(file);
}

static const struct importer recording_importer = {
    RECORDING_FORMAT, .recognises = recognises_recording, .read_bytes = read_recording};

const struct importer *importer_numbered(size_t number)
{
    static const struct importer *const importers[] = {
        &recording_importer,
        &tau_importer,
        &tau_packed_importer,
        &tau_snapshot_importer,
        &hpctoolkit_db_importer,
        &hpctoolkit_xml_importer,
        &cube4_importer,
        &cube3_importer,
        &perf_data_importer,
        &gperftools_importer,
        &ipm_importer,
        &perfsuite_importer,
        &peri_importer,
        &paraver_importer,
        &mpip_importer,
        &caliper_stream_importer,
        &caliper_importer,
        &pprof_importer,
        &ompp_importer,
        &gptl_importer,
        &gptl_summary_importer,
        &hpm_importer,
        &gprof_importer,
        &callgrind_importer,
        &paraver_table_importer,
        &gperftools_heap_importer,
        &gperftools_text_importer,
        &report_csv_importer,
        &perf_script_importer,
        &dynaprof_importer,
        &table_importer,
        &folded_importer,
    };

    return number < COUNT_OF(importers) ? importers[number] : NULL;
}

static bool is_recognised(const struct importer *importer, const struct contents *head)
{
    if (importer->mark)
        return find_line(head->text, importer->mark);
    return importer->root ? xml_starts_with(head, importer->root) : importer->recognises(head);
}

uint32_t importer_for(struct contents *head)
{
    struct failure ignored;

    contents_decode(head, &ignored);
    for (uint32_t i = 0; importer_numbered(i); i++)
        if (is_recognised(importer_numbered(i), head))
            return i;
    return NO_INDEX;
}

static bool read_contents(struct import *import, bool is_text)
{
    struct failure failure;

    if (!contents_read_rest(&import->contents, &failure) ||
        (is_text && !contents_decode(&import->contents, &failure)))
        return import_fail(import, "%s", failure.message);
    import->rest = import->contents.text;
    return true;
}

void import_contents(struct import *import, const struct importer *importer)
{
    if (!read_contents(import, !importer->read_bytes))
        return;
    if (importer->read_xml)
        xml_read_file(import, importer->read_xml);
    else if (importer->read_text)
        importer->read_text(import);
    else if (importer->read_bytes)
        importer->read_bytes(import);
    import->item = NULL;
}

static size_t size_of(const struct profile *profile)
{
    return profile_place_count(profile) + table_count(&profile->counters);
}

static void import_foreign(struct import *import, const struct importer *importer)
{
    struct profile *profile = import->profile;
    const size_t before = size_of(profile);

    if (profile->loading.until && importer != &perf_script_importer &&
        importer != &perf_data_importer) {
        import_fail(import, "the format %s has no times of samples, which --time needs",
                    importer->name);
        return;
    }
    import_contents(import, importer);
    if (!size_of(profile)) {
        import->line = import->offset = 0;
        import_fail(import, "it is in the format %s, but holds no measurements", importer->name);
    }
    if (import->has_failed && size_of(profile) == before)
        return;
    if (import->has_failed)
        profile_add_notice(profile, "%s is damaged, and only its first part is shown",
                           import->path);
    profile_add_input(profile, import->path, importer->name);
}

bool import_file(struct import *import, const char *path)
{
    struct failure failure;

    import->path = path;
    import->line = import->offset = 0;
    import->has_failed = false;
    if (!contents_open(&import->contents, path, &failure)) {
        contents_free(&import->contents);
        return import_fail(import, "%s", failure.message);
    }

    const struct importer *importer = importer_numbered(importer_for(&import->contents));
    if (!importer)
        import_reject(import);
    else if (importer != &recording_importer)
        import_foreign(import, importer);
    else if (import->contents.is_plain)
        import->has_failed = !profile_load_recording(import->profile, path, import->failure);
    else
        import_contents(import, importer);
    contents_free(&import->contents);
    return !import->has_failed;
}

char *path_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');

    return memory_format("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

struct import import_enter(struct import *import, const char *path, bool is_text)
{
    const struct import outer = *import;
    struct failure failure;

    import->path = path;
    import->line = import->offset = 0;
    if (!contents_open(&import->contents, path, &failure))
        import_fail(import, "%s", failure.message);
    else
        read_contents(import, is_text);
    return outer;
}

void import_leave(struct import *import, const struct import *outer)
{
    contents_free(&import->contents);
    import->path = outer->path;
    import->contents = outer->contents;
    import->rest = outer->rest;
    import->line = outer->line;
    import->offset = outer->offset;
}
