/* Call paths, contexts, threads and values keep the profile's numbers and its order, so that a
   report is the same from either.  What the profile holds as a string gets its id when it is first
   met, and is written last.  */
#include "lib/db/store/save.h"

#include "lib/db/store/summary.h"
#include "lib/profile/statistics.h"

#include <string.h>

/* The tables are of the numbers of strings, unless they say otherwise.  */
struct saver {
    struct tagprof_db *db;
    struct profile *profile;
    struct datum trial;
    struct table files;
    struct table timers;
    struct table phases;
    struct table counters;
    struct table levels;
    struct table tags;      /* Of struct profile_tag.  */
    index_array thread_ids; /* Several inputs' threads that are alike in all have one.  */
};

#define SAVE(saver, table, ...) DB_COPY((saver)->db, table, (saver)->trial, __VA_ARGS__)

static struct datum id_in(struct table *table, uint32_t string)
{
    return db_index(string == NO_INDEX ? NO_INDEX : table_intern(table, &string, sizeof string));
}

static uint32_t string_at(const struct table *table, uint32_t id)
{
    return *(const uint32_t *)table_key(table, id);
}

static struct datum text_of(const struct saver *saver, uint32_t string)
{
    return db_text(profile_text(saver->profile, string));
}

static struct datum thread_id(const struct saver *saver, uint32_t thread)
{
    return db_index(thread < saver->thread_ids.count ? saver->thread_ids.items[thread] : NO_INDEX);
}

static void save_run(struct saver *saver)
{
    const struct profile *profile = saver->profile;

    SAVE(saver, "run", db_text(count_verdicts[profile->run.counts]),
         db_integer(profile->run.times.wall), db_integer(profile->run.times.user),
         db_integer(profile->run.times.system), db_integer(profile->run.times.blocked),
         db_integer(profile->run.lost_samples), db_integer(profile->run.throttled),
         db_integer(profile->run.count), db_integer(profile->run.count - profile->run.timed_count),
         db_integer(0), db_integer(profile->lacks_stacks),
         db_integer(profile->lacks_physical_lines), db_integer(profile->has_instrumented_code),
         db_integer(profile->run.is_concurrent), db_integer(SCHEMA_VERSION),
         profile->run.knows_cuts ? db_integer(profile->run.cut_stacks) : db_index(NO_INDEX),
         db_integer(profile->run.times.runnable));
    for (uint32_t i = 0; i < profile->run.inputs.count; i++)
        SAVE(saver, "input", db_index(i), db_text(profile->run.inputs.items[i].path),
             db_text(profile->run.inputs.items[i].format));
    for (uint32_t i = 0; i < profile->run.notices.count; i++)
        SAVE(saver, "notice", db_index(i), db_text(profile->run.notices.items[i]));
}

static struct extent_of_run save_places(struct saver *saver)
{
    struct table threads = {0};
    struct table nodes = {0};
    struct table ranks = {0};
    struct table processes = {0};
    bool has_hosts = false;

    for (uint32_t i = 0; i < saver->profile->threads.count; i++) {
        const struct profile_thread *thread = &saver->profile->threads.items[i];
        const uint32_t process[] = {table_intern(&nodes, &thread->host, sizeof thread->host),
                                    thread->rank, thread->pid};
        const uint32_t identity[] = {table_intern(&processes, process, sizeof process), thread->tid,
                                     thread->name, thread->is_numbered};
        const uint32_t id = table_count(&threads);

        array_push(&saver->thread_ids, table_intern(&threads, identity, sizeof identity));
        if (table_count(&threads) == id)
            continue;
        has_hosts |= thread->host != NO_INDEX;
        id_in(&ranks, thread->rank);
        SAVE(saver, "thread", db_index(id), db_index(identity[0]), db_integer(thread->tid),
             db_integer(thread->is_numbered), text_of(saver, thread->name),
             text_of(saver, profile_thread_label(saver->profile, i)));
    }
    for (uint32_t i = 0; i < table_count(&processes); i++) {
        const uint32_t *process = table_key(&processes, i);
        SAVE(saver, "process", db_index(i), db_index(process[0]), text_of(saver, process[1]),
             db_integer(process[2]));
    }
    for (uint32_t i = 0; i < table_count(&nodes); i++)
        SAVE(saver, "node", db_index(i), text_of(saver, string_at(&nodes, i)));

    const struct extent_of_run extent = {has_hosts ? table_count(&nodes) : 0, table_count(&ranks),
                                         table_count(&processes), table_count(&threads)};
    table_free(&threads);
    table_free(&nodes);
    table_free(&ranks);
    table_free(&processes);
    return extent;
}

static void save_call_paths(struct saver *saver)
{
    struct table *files = &saver->files;

    for (uint32_t i = 0; i < table_count(&saver->profile->codes); i++) {
        const struct code *code = profile_code_at(saver->profile, i);
        const struct datum timer = id_in(&saver->timers, code->function);

        SAVE(saver, "call_path", db_index(i), db_index(code->caller), timer,
             id_in(&saver->timers, code->symbol), id_in(files, code->module),
             id_in(files, code->file), db_integer(code->line), id_in(files, code->physical_file),
             db_integer(code->physical_line), id_in(files, code->home), db_index(code->block),
             db_index(code->copy), db_integer(code->frame));
    }
}

static struct datum position_in(const index_array *levels, uint32_t level)
{
    for (uint32_t i = 0; i < levels->count; i++)
        if (levels->items[i] == level)
            return db_index(i);
    return db_index(NO_INDEX);
}

/* A set's members are in the order of their levels' strings, which the ids keep.  */
static void save_levels(struct saver *saver)
{
    const struct profile *profile = saver->profile;
    index_array shown = profile_ordered_levels(profile);
    number_array names = {0};

    ARRAY_EACH (level, &profile->levels)
        array_push(&names, *level);
    for (uint32_t i = 0; i < table_count(&profile->parameters); i++)
        array_push(&names, string_at(&profile->parameters, i));
    array_sort(&names, array_compare_keys);
    ARRAY_EACH (name, &names)
        id_in(&saver->levels, (uint32_t)*name);
    for (uint32_t i = 0; i < table_count(&saver->levels); i++) {
        const uint32_t name = string_at(&saver->levels, i);
        const struct parameter *parameter = profile_parameter(profile, name);

        SAVE(saver, "level", db_index(i), text_of(saver, name), position_in(&profile->levels, name),
             position_in(&profile->declared_levels, name), position_in(&shown, name),
             position_in(&profile->timed_levels, name),
             db_index(table_find(&profile->parameters, &name, sizeof name)),
             text_of(saver, parameter ? parameter->owner : NO_INDEX),
             text_of(saver, parameter ? parameter->key : NO_INDEX));
    }
    array_free(&names);
    array_free(&shown);
}

static void save_contexts(struct saver *saver)
{
    const struct profile *profile = saver->profile;

    for (uint32_t i = 0; i < table_count(&profile->tag_sets); i++)
        SAVE(saver, "context", db_index(i));
    for (uint32_t i = 0; i < table_count(&profile->tag_sets); i++) {
        const tag_array members = profile_members(profile, i);
        ARRAY_EACH (member, &members) {
            const bool is_share = member->level == SHARE_LEVEL;
            SAVE(saver, "context_member", db_index(i), db_integer(member - members.items),
                 db_index(is_share ? NO_INDEX : table_intern(&saver->tags, member, sizeof *member)),
                 db_index(is_share ? member->name : NO_INDEX));
        }
    }
    for (uint32_t i = 0; i < table_count(&saver->tags); i++) {
        const struct profile_tag *tag = table_key(&saver->tags, i);
        SAVE(saver, "tag", db_index(i), id_in(&saver->levels, tag->level),
             text_of(saver, tag->name));
    }
    for (uint32_t i = 0; i < table_count(&profile->flows); i++) {
        const struct data_flow *flow = table_key(&profile->flows, i);
        SAVE(saver, "flow", db_index(i), id_in(&saver->levels, flow->level), db_index(flow->from),
             db_index(flow->to));
    }
}

static bool is_tallied(const struct stored_metric *metric)
{
    return metric->kind == KIND_COUNT || metric->kind == KIND_EVENT || metric->twin != NO_INDEX;
}

static struct datum whole_or_null(quantity count)
{
    return isnan(count) ? db_index(NO_INDEX) : db_integer((uint64_t)count);
}

static void save_tallies(struct saver *saver, const metric_array *metrics)
{
    const struct profile *profile = saver->profile;
    uint32_t *ids = MEMORY_NEW(uint32_t, profile->metrics.count); /* Plus one.  */
    struct table tallies = {0};
    uint32_t count = 0;

    ARRAY_EACH (end, &profile->run.phase_ends)
        SAVE(saver, "snapshot", db_integer(end - profile->run.phase_ends.items),
             id_in(&saver->phases, end->name), db_integer(end->time));
    ARRAY_EACH (metric, metrics)
        if (metric->source != NO_INDEX && is_tallied(metric))
            ids[metric->source] = metric->id + 1;
    FACT_EACH (at, profile) {
        const struct place *place = &at.fact.place;

        if (!ids[at.fact.metric] || place->extent > EXTENT_OVERLAP)
            continue;
        if (profile->moments.count) /* The table numbers them as their ids do.  */
            table_intern(&tallies, &at.fact, offsetof(struct fact, metric) + sizeof at.fact.metric);
        SAVE(saver, "tally", db_index(count), db_index(ids[at.fact.metric] - 1),
             db_index(place->code), thread_id(saver, place->thread), db_index(place->cpu),
             db_index(place->tags), id_in(&saver->phases, place->phase),
             db_integer((uint64_t)at.fact.amount.self),
             db_index(place->extent == EXTENT_STACK ? NO_INDEX : place->extent),
             whole_or_null(at.fact.amount.total));
        count++;
    }
    ARRAY_EACH (moment, &profile->moments) {
        struct fact fact = {*profile_place_at(profile, moment->place), moment->metric, NO_AMOUNT};

        fact.place.extent = EXTENT_STACK;
        SAVE(saver, "sample", db_integer(moment - profile->moments.items),
             db_index(
                 table_find(&tallies, &fact, offsetof(struct fact, metric) + sizeof fact.metric)),
             db_integer(moment->time), db_integer(moment->address), db_integer(moment->access),
             db_integer(moment->weight));
    }
    table_free(&tallies);
    free(ids);
}

/* The count in ROLE at PLACE, or null.  */
static struct datum count_at(const struct profile *profile, uint32_t place, enum role role)
{
    const uint32_t metric = profile_metric_in(profile, role);

    return whole_or_null(metric == NO_INDEX ? NAN : profile_amount(profile, place, metric).self);
}

static void save_latencies(struct saver *saver)
{
    const struct profile *profile = saver->profile;
    struct table timed = {0};

    for (uint32_t i = 0; i < profile_place_count(profile); i++) {
        const struct place *place = profile_place_at(profile, i);
        if (place->extent != EXTENT_TIMED)
            continue;

        const struct datum id = id_in(&timed, i);
        SAVE(
            saver, "latency", id, thread_id(saver, place->thread), db_index(place->tags),
            id_in(&saver->phases, place->phase), count_at(profile, i, ROLE_TIMED_ENTRIES),
            count_at(profile, i, ROLE_WALL), count_at(profile, i, ROLE_CPU),
            db_integer(
                (uint64_t)profile_amount(profile, i, profile_metric_in(profile, ROLE_WALL)).total));
    }
    ARRAY_EACH (duration, &profile->durations)
        SAVE(saver, "latency_bucket", id_in(&timed, duration->place),
             db_integer(duration - profile->durations.items), db_integer(duration->length),
             db_integer(duration->count));
    table_free(&timed);
}

static void save_value_sites(struct saver *saver)
{
    const struct profile *profile = saver->profile;

    ARRAY_EACH (site, &profile->values)
        SAVE(saver, "value_site", db_integer(site - profile->values.items),
             db_index(site->place.code), thread_id(saver, site->place.thread),
             db_index(site->place.tags), id_in(&saver->phases, site->place.phase),
             db_integer(site->kind), db_integer(site->executions), db_integer(site->error));
    ARRAY_EACH (site, &profile->values)
        ARRAY_EACH (count, &site->counts)
            SAVE(saver, "value_count", db_integer(site - profile->values.items),
                 db_integer(count - site->counts.items), text_of(saver, count->value),
                 db_integer(count->count));
}

/* A row of timer_value.  They are gathered by metric, since that is the order of its key.  */
struct timer_value {
    uint32_t call_data;
    double self;
    double total;
};

typedef ARRAY(struct timer_value) timer_value_array;

static void save_timer_values(struct saver *saver, const metric_array *metrics,
                              timer_value_array *values)
{
    ARRAY_EACH (metric, metrics) {
        if (metric->kind != KIND_MEASURED)
            continue;
        ARRAY_EACH (value, &values[metric->source])
            SAVE(saver, "timer_value", db_index(metric->id), db_index(value->call_data),
                 db_real(value->self), db_real(value->total));
        array_free(&values[metric->source]);
    }
}

static void save_measurements(struct saver *saver, const metric_array *metrics)
{
    const uint32_t batch = 1 << 20;
    const struct profile *profile = saver->profile;
    timer_value_array *values = MEMORY_NEW(timer_value_array, profile->metrics.count);
    fact_array facts = {0};
    uint32_t id = 0;

    for (uint32_t i = 0; i < profile_place_count(profile); i++) {
        const struct place *place = profile_place_at(profile, i);

        profile_facts_at(profile, i, &facts);

        bool is_measured = !facts.count;
        ARRAY_EACH (fact, &facts) {
            const struct metric *metric = &profile->metrics.items[fact->metric];
            const bool is_value = metric->role == ROLE_MEASURE && metric->twin == NO_INDEX;

            is_measured |= is_value || metric->role == ROLE_CALLS;
            if (is_value)
                array_push(&values[fact->metric],
                           {id, (double)fact->amount.self, (double)fact->amount.total});
        }
        if (!is_measured)
            continue;
        SAVE(saver, "call_data", db_index(id), db_index(place->code),
             thread_id(saver, place->thread), db_index(place->tags),
             id_in(&saver->phases, place->phase), db_index(place->extent),
             count_at(profile, i, ROLE_CALLS), count_at(profile, i, ROLE_SUBROUTINES));
        if (++id % batch == 0)
            save_timer_values(saver, metrics, values);
    }
    save_timer_values(saver, metrics, values);
    array_free(&facts);
    free(values);
}

static void save_counters(struct saver *saver)
{
    for (uint32_t i = 0; i < table_count(&saver->profile->counters); i++) {
        const struct counter *counter = table_value(&saver->profile->counters, i);

        SAVE(saver, "counter_value", db_index(i),
             db_index(table_intern(&saver->counters, &counter->name, sizeof counter->name)),
             db_index(counter->code), thread_id(saver, counter->thread),
             id_in(&saver->phases, counter->phase), db_integer(counter->count),
             db_real(counter->minimum), db_real(counter->maximum), db_real(counter->mean),
             db_real(counter_deviation(counter)), db_real(counter->sum_of_squares));
    }
}

/* Gives ids to the timers, phases and files that no value refers to.  */
static void meet_the_rest(struct saver *saver)
{
    struct profile *profile = saver->profile;

    for (uint32_t i = 0; i < table_count(&profile->descriptions); i++)
        id_in(&saver->timers, string_at(&profile->descriptions, i));
    for (uint32_t i = 0; i < table_count(&profile->inlined); i++)
        id_in(&saver->timers, string_at(&profile->inlined, i));
    for (uint32_t i = 0; i < table_count(&profile->sources); i++)
        id_in(&saver->files, profile_string(profile, table_key(&profile->sources, i)));
    ARRAY_EACH (scoped, &profile->run.scoped_metadata)
        if (strcmp(scoped->scope, "thread") != 0)
            id_in(strcmp(scoped->scope, "timer") == 0 ? &saver->timers : &saver->phases,
                  profile_string(profile, scoped->owner));
}

static struct datum position_or_null(uint32_t position)
{
    return position ? db_integer(position) : db_index(NO_INDEX);
}

static void save_timer(struct saver *saver, uint32_t id)
{
    static const struct description undescribed = {.short_name = NO_INDEX, .file = NO_INDEX};
    const struct profile *profile = saver->profile;
    const uint32_t name = string_at(&saver->timers, id);
    const char *linkage_name = profile_linkage_name(profile, name);
    const struct description *found = profile_description(profile, name);
    const struct description *timer = found ? found : &undescribed;

    SAVE(saver, "timer", db_index(id), text_of(saver, name),
         db_text(linkage_name == profile_text(profile, name) ? NULL : linkage_name),
         db_integer(table_find(&profile->inlined, &name, sizeof name) != NO_INDEX),
         db_integer(found != NULL), text_of(saver, timer->short_name),
         id_in(&saver->files, timer->file), position_or_null(timer->line),
         position_or_null(timer->last_line), position_or_null(timer->column),
         position_or_null(timer->last_column));
}

static void save_groups(struct saver *saver, uint32_t id)
{
    const struct description *timer =
        profile_description(saver->profile, string_at(&saver->timers, id));

    if (!timer || timer->groups == NO_INDEX)
        return;

    char *groups = memory_format("%s", profile_text(saver->profile, timer->groups));
    char *rest = groups;
    for (uint32_t i = 0; rest; i++)
        SAVE(saver, "timer_group", db_index(id), db_index(i), db_text(strsep(&rest, "|")));
    free(groups);
}

static void save_file(struct saver *saver, uint32_t id)
{
    const char *path = profile_text(saver->profile, string_at(&saver->files, id));
    const struct embedded_source *source =
        table_look_up(&saver->profile->sources, path, strlen(path) + 1);

    SAVE(saver, "file", db_index(id), db_text(path),
         !source              ? db_bytes(NULL, 0)
         : source->text.count ? db_bytes(source->text.items, source->text.count)
                              : db_bytes("", 0),
         db_integer(source && source->is_ambiguous),
         text_of(saver, profile_file_name(saver->profile, string_at(&saver->files, id))));
}

static void save_names(struct saver *saver)
{
    meet_the_rest(saver);
    for (uint32_t i = 0; i < table_count(&saver->timers); i++)
        save_timer(saver, i);
    for (uint32_t i = 0; i < table_count(&saver->timers); i++)
        save_groups(saver, i);
    for (uint32_t i = 0; i < table_count(&saver->files); i++)
        save_file(saver, i);
    for (uint32_t i = 0; i < table_count(&saver->counters); i++)
        SAVE(saver, "counter", db_index(i), text_of(saver, string_at(&saver->counters, i)));
    for (uint32_t i = 0; i < table_count(&saver->phases); i++)
        SAVE(saver, "phase", db_index(i), text_of(saver, string_at(&saver->phases, i)));
}

struct extent_of_run db_save(struct tagprof_db *db, int64_t trial, struct profile *profile)
{
    struct saver saver = {.db = db, .profile = profile, .trial = db_integer(trial)};
    struct list texts = {0};
    const metric_array metrics = metrics_of_profile(profile, &texts);
    const struct extent_of_run extent = save_places(&saver);

    save_run(&saver);
    metrics_write(db, trial, &metrics);
    save_call_paths(&saver);
    save_levels(&saver);
    save_contexts(&saver);
    save_value_sites(&saver);

    struct summarising *job = summaries_start(profile, &metrics);
    save_tallies(&saver, &metrics);
    save_latencies(&saver);
    save_measurements(&saver, &metrics);
    save_counters(&saver);
    summaries_finish(job, db, trial);
    save_names(&saver);

    list_free(&texts);
    table_free(&saver.files);
    table_free(&saver.timers);
    table_free(&saver.phases);
    table_free(&saver.counters);
    table_free(&saver.levels);
    table_free(&saver.tags);
    array_free(&saver.thread_ids);
    return extent;
}
