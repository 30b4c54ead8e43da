/* TAU's snapshots and merged profiles: many XML roots in a row.  A thread's snapshots each hold all
   that it has done so far, and become phases with the differences.  */
#include "lib/import/common/importers.h"
#include "lib/import/tau/tau-names.h"

#include <string.h>

enum defined_kind {
    DEFINED_METRIC,
    DEFINED_TIMER,
    DEFINED_COUNTER,
};

struct defined_id {
    uint32_t owner; /* A thread's id as a string, or "*".  */
    uint32_t kind;
    uint32_t id;
};

union definition {
    uint32_t metric;
    struct place timer;
    struct counter counter;
};

struct snapshot_thread {
    uint32_t number; /* Plus one.  */
    double start;    /* In microseconds.  */
    size_t snapshots;
    const struct element *last_counters;
};

/* What a timer had in the last snapshot.  */
struct so_far {
    uint64_t calls;
    uint64_t subroutines;
    struct amount amount;
};

struct snapshots {
    struct import *import;
    uint32_t everyone;
    struct table threads; /* By id.  */
    struct table definitions;
    struct table so_far;
    struct table ended; /* The phases.  */
};

static uint32_t owner_of(struct snapshots *all, const struct element *element,
                         const char *attribute)
{
    all->import->line = element->line;
    return profile_string(all->import->profile, xml_attribute(element, attribute));
}

static uint32_t rank_in(struct import *import, const struct element *element, const char *name)
{
    return xml_number(import, element, name) < 0 ? 0 : xml_index(import, element, name);
}

static void read_thread(struct snapshots *all, const struct element *element)
{
    struct import *import = all->import;
    const uint32_t id = owner_of(all, element, "id");
    struct snapshot_thread *thread = TABLE_GET(&all->threads, id, struct snapshot_thread);

    thread->number = 1 + profile_numbered_thread(import->profile, rank_in(import, element, "node"),
                                                 rank_in(import, element, "context"),
                                                 rank_in(import, element, "thread"));
    XML_EACH (metadata, element, "metadata") {
        tau_metadata_element(import, thread->number - 1, metadata);
        XML_EACH (attribute, metadata, "attribute")
            if (xml_text(attribute, "name") &&
                strcmp(xml_text(attribute, "name"), "Starting Timestamp") == 0)
                is_number(xml_text(attribute, "value"), &thread->start);
    }
}

static void read_definitions(struct snapshots *all, const struct element *definitions)
{
    static const char *const kinds[] = {"metric", "event", "userevent"};
    struct import *import = all->import;
    const uint32_t owner = owner_of(all, definitions, "thread");

    for (uint32_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        XML_EACH (element, definitions, kinds[kind]) {
            const struct defined_id id = {owner, kind, xml_index(import, element, "id")};
            const char *name = xml_text(element, "name") ? xml_text(element, "name") : "";
            union definition *definition = TABLE_GET(&all->definitions, id, union definition);

            if (kind == DEFINED_METRIC)
                definition->metric = tau_metric(import, name, xml_text(element, "units"));
            else if (kind == DEFINED_TIMER)
                definition->timer = tau_timer(import, name, xml_text(element, "group"));
            else
                definition->counter = tau_counter(import, name);
        }
    }
}

/* Takes an id from *TEXT.  Null if it is not defined.  */
static const union definition *take_defined(struct snapshots *all, uint32_t owner,
                                            enum defined_kind kind, char **text)
{
    struct defined_id id = {owner, kind, (uint32_t)take_count(all->import, text)};
    const union definition *found = table_look_up(&all->definitions, &id, sizeof id);

    id.owner = all->everyone;
    if (!found)
        found = table_look_up(&all->definitions, &id, sizeof id);
    if (!found)
        import_fail(all->import, "the data refers to number %u, which is not defined", id.id);
    return all->import->has_failed ? NULL : found;
}

/* Moves the import's line along with TEXT.  */
static bool has_more(struct import *import, char **text)
{
    for (; **text == ' ' || **text == '\n' || **text == '\t'; ++*text)
        import->line += **text == '\n';
    return **text && !import->has_failed;
}

static uint64_t take_growth(struct import *import, char **text, uint64_t *so_far)
{
    const uint64_t count = take_count(import, text);
    const uint64_t growth = count > *so_far ? count - *so_far : 0;

    *so_far += growth;
    return growth;
}

/* Without a phase there is one snapshot, and nothing to remember.  */
static struct so_far *so_far_of(struct snapshots *all, const uint32_t key[3], bool is_series,
                                struct so_far *fresh)
{
    *fresh = (struct so_far){0};
    return is_series ? table_get(&all->so_far, key, 3 * sizeof *key, sizeof *fresh) : fresh;
}

static void read_timers(struct snapshots *all, uint32_t owner, const struct element *data,
                        struct place where)
{
    struct import *import = all->import;
    const bool is_series = where.phase != NO_INDEX;
    index_array metrics = {0};
    const union definition *defined;
    struct so_far fresh;

    import->line = data->line;
    for (char *rest = (char *)xml_attribute(data, "metrics"); rest && has_more(import, &rest);)
        if ((defined = take_defined(all, owner, DEFINED_METRIC, &rest)))
            array_push(&metrics, defined->metric);
    import->line++;
    for (char *rest = data->text; has_more(import, &rest);) {
        uint32_t key[] = {owner, (uint32_t)strtoul(rest, NULL, 10), NO_INDEX};
        if (!(defined = take_defined(all, owner, DEFINED_TIMER, &rest)))
            break;

        struct place place = defined->timer;
        place.thread = where.thread;
        place.phase = where.phase;

        const uint32_t measurement = profile_place(import->profile, place);
        struct so_far *last = so_far_of(all, key, is_series, &fresh);
        const uint64_t calls = take_growth(import, &rest, &last->calls);
        profile_add_calls(import->profile, measurement, calls,
                          take_growth(import, &rest, &last->subroutines));
        ARRAY_EACH (metric, &metrics) {
            const double exclusive = take_number(import, &rest);
            const double inclusive = take_number(import, &rest);

            key[2] = *metric;
            last = so_far_of(all, key, is_series, &fresh);
            profile_add_amount(
                import->profile, measurement, *metric,
                (struct amount){exclusive - last->amount.self, inclusive - last->amount.total});
            last->amount = (struct amount){exclusive, inclusive};
        }
    }
    array_free(&metrics);
}

/* Least and greatest values have no differences, so counters are those of the last snapshot.  */
static void read_counters(struct snapshots *all, uint32_t owner,
                          const struct snapshot_thread *thread)
{
    struct import *import = all->import;
    const union definition *defined;

    import->line = thread->last_counters->line + 1;
    for (char *rest = thread->last_counters->text;
         has_more(import, &rest) && (defined = take_defined(all, owner, DEFINED_COUNTER, &rest));)
        tau_add_counter(import, defined->counter, thread->number - 1, &rest);
}

static uint32_t end_phase(struct snapshots *all, const struct snapshot_thread *thread,
                          const struct element *snapshot)
{
    struct profile *profile = all->import->profile;
    const char *name = xml_text(snapshot, "name");
    const uint32_t phase = profile_string(profile, name && *name ? name : "snapshot");
    const uint32_t known = table_count(&all->ended);
    double time;

    if (table_intern(&all->ended, &phase, sizeof phase) == known && thread->start &&
        is_number(xml_text(snapshot, "timestamp"), &time) && time >= thread->start &&
        time - thread->start < 0x1p52)
        array_push(&profile->run.phase_ends, {(uint64_t)(1000 * (time - thread->start)), phase});
    return phase;
}

static void read_snapshot(struct snapshots *all, const struct element *snapshot)
{
    const uint32_t owner = owner_of(all, snapshot, "thread");
    struct snapshot_thread *thread = TABLE_GET(&all->threads, owner, struct snapshot_thread);

    if (!thread->number) {
        import_fail(all->import, "the profile is of a thread that is not defined");
        return;
    }

    const struct place where = {.thread = thread->number - 1,
                                .phase = thread->snapshots > 1 ? end_phase(all, thread, snapshot)
                                                               : NO_INDEX};
    XML_EACH (data, snapshot, "interval_data")
        read_timers(all, owner, data, where);
    if (xml_child(snapshot, "atomic_data"))
        thread->last_counters = xml_child(snapshot, "atomic_data");
}

static void count_snapshot(struct snapshots *all, const struct element *snapshot)
{
    const uint32_t owner = owner_of(all, snapshot, "thread");

    TABLE_GET(&all->threads, owner, struct snapshot_thread)->snapshots++;
}

static void read_common_metadata(struct snapshots *all, const struct element *metadata)
{
    tau_metadata_element(all->import, NO_INDEX, metadata);
}

static void read_snapshots(struct import *import)
{
    static const struct {
        const char *name;
        void (*read)(struct snapshots *all, const struct element *element);
    } passes[] = {{"metadata", read_common_metadata},
                  {"thread", read_thread},
                  {"definitions", read_definitions},
                  {"profile", count_snapshot},
                  {"profile", read_snapshot}};
    struct snapshots all = {.import = import, .everyone = profile_string(import->profile, "*")};
    struct arena arena = {0};
    const struct element *top =
        xml_parse(import, &arena, import->contents.text, import->contents.length, true);

    for (size_t i = 0; i < COUNT_OF(passes) && !import->has_failed; i++)
        XML_EACH (root, top, "profile_xml")
            XML_EACH (element, root, passes[i].name)
                passes[i].read(&all, element);
    for (uint32_t i = 0; i < table_count(&all.threads); i++) {
        const struct snapshot_thread *thread = table_value(&all.threads, i);
        if (thread->last_counters)
            read_counters(&all, *(const uint32_t *)table_key(&all.threads, i), thread);
    }
    table_free(&all.threads);
    table_free(&all.definitions);
    table_free(&all.so_far);
    table_free(&all.ended);
    arena_free(&arena);
}

const struct importer tau_snapshot_importer = {"tau-snapshot", .root = "profile_xml",
                                               .read_text = read_snapshots};
