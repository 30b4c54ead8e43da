/* doc/models.md describes these members, and lib/report/html/page/explain.js reads them.  */
#include "lib/report/explain/explanation.h"
#include "lib/profile/waits.h"

#include <math.h>

enum {
    EXPLANATION_VERSION = 1
};

static json_t *json_whole(double number)
{
    return number < 0x1p62 ? json_integer(llround(number)) : json_real(number);
}

static json_t *json_if(bool is_known, double number)
{
    return is_known ? json_whole(number) : json_null();
}

static json_t *breakdown_object(const struct profile *profile, const struct breakdown *breakdown)
{
    json_t *estimated = json_object();
    json_t *misses = breakdown->lacks_misses ? json_null() : json_object();
    json_t *events = json_array();

    for (size_t i = 0; i < CAUSE_COUNT; i++)
        json_object_set_new(estimated, cause_names[i], json_whole(breakdown->causes[i]));
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT && !breakdown->lacks_misses; i++)
        json_object_set_new(misses, level_names[i], json_whole(breakdown->misses[i]));
    for (size_t i = 1; i < profile->roles[ROLE_SAMPLES].count; i++)
        json_array_append_new(
            events,
            json_pack(
                "{so so}", "name", json_text(profile_event_at(profile, i)->name), "count",
                json_whole(breakdown->events[i] * (double)profile_event_at(profile, i)->period)));
    return json_pack("{so so ss so so so so}", "measured_ns", json_whole(breakdown->ns), "samples",
                     json_whole(breakdown->events[0]), "bottleneck",
                     cause_names[breakdown_bottleneck(breakdown)], "estimated_ns", estimated,
                     "estimated_misses", misses, "estimated_mispredictions",
                     json_whole(breakdown->mispredictions), "measured_events", events);
}

static json_t *with_breakdown(const struct profile *profile, json_t *object,
                              const struct breakdown *breakdown)
{
    json_object_update_new(object, breakdown_object(profile, breakdown));
    return object;
}

static json_t *line_of(struct profile *profile, uint32_t number)
{
    const struct code *code = profile_code_at(profile, number);

    return code->file == NO_INDEX
               ? json_null()
               : json_text(phrase(profile, "%s:%u", profile_text(profile, code->file), code->line));
}

static json_t *use_object(struct profile *profile, const struct data_use *use)
{
    return json_pack("{so ss sb so so so sb so so}", "line", line_of(profile, use->code), "pattern",
                     walk_names[use->walk], "writes", use->writes, "width", json_whole(use->width),
                     "stride", json_if(use->stride > 0, use->stride), "footprint",
                     json_if(use->footprint > 0, use->footprint), "sampled", use->is_sampled,
                     "count", json_if(use->steps > 0, use->steps), "text",
                     json_text(describe_use(profile, use)));
}

static json_t *branch_object(struct profile *profile, const struct branch_use *branch)
{
    return json_pack("{so so so sb so so}", "line", line_of(profile, branch->code), "count",
                     json_whole(branch->runs), "taken",
                     branch_lacks_ways(branch) ? json_null() : json_real(branch->taken), "regular",
                     branch->is_regular, "estimated_ns", json_whole(branch->ns), "text",
                     json_text(describe_branch(profile, branch)));
}

static json_t *stretch_object(const struct explanation *explanation, const struct stretch *stretch)
{
    struct profile *profile = explanation->profile;
    const struct code *code = profile_code_at(profile, stretch->code);
    json_t *uses = JSON_LIST(use, &stretch->uses, use_object(profile, use));
    json_t *branches = JSON_LIST(branch, &stretch->branches, branch_object(profile, branch));

    return with_breakdown(
        profile,
        json_pack("{so so so so sb so so so so so so}", "title",
                  json_text(describe_stretch(profile, stretch)), "function",
                  json_text(profile_function_text(profile, code)), "symbol",
                  json_text(profile_text(profile, code->symbol)), "line",
                  line_of(profile, stretch->code), "is_loop", stretch->is_loop, "rounds",
                  json_if(stretch->is_counted, stretch->rounds), "instructions",
                  json_if(stretch->is_counted, stretch->instructions), "stated_pattern",
                  json_text(stretch->stated), "accesses", uses, "branches", branches, "advice",
                  json_text(advise_on_stretch(explanation, stretch))),
        &stretch->shown);
}

static json_t *tag_object(const struct explanation *explanation, const struct explained_tag *tag)
{
    const struct profile *profile = explanation->profile;

    return with_breakdown(profile,
                          json_pack("{so so so}", "level",
                                    json_text(profile_text(profile, tag->tag.level)), "name",
                                    json_text(profile_text(profile, tag->tag.name)), "advice",
                                    json_text(advise_on_tag(explanation, tag))),
                          &tag->breakdown);
}

static json_t *chain_object(struct profile *profile, const struct call_chain *chain)
{
    json_t *calls = JSON_LIST(call, &chain->calls, json_text(describe_call(profile, call)));

    return json_pack("{so so so so so}", "caller", json_text(describe_caller(profile, chain)),
                     "calls", calls, "measured_ns", json_whole(chain->ns), "estimated_memory_ns",
                     json_whole(chain->memory), "advice",
                     json_text(advise_on_chain(profile, chain)));
}

static json_t *waiting_object(struct profile *profile, const struct waiting_tag *waiting)
{
    json_t *places = json_array();

    for (const struct wait_place *place = waiting->places;
         place < waiting->places + COUNT_OF(waiting->places) && place->ns > 0; place++)
        json_array_append_new(
            places, json_pack("{ss so so so}", "kind", activity_names[place->state], "line",
                              json_text(place->line), "blocked_ns", json_whole(place->ns), "text",
                              json_text(describe_wait(profile, place))));
    return json_pack("{so so so so so so}", "level",
                     json_text(profile_text(profile, waiting->tag.level)), "name",
                     json_text(profile_text(profile, waiting->tag.name)), "wall_ns",
                     json_whole(waiting->wall), "blocked_ns", json_whole(waiting->blocked),
                     "places", places, "advice", json_text(advise_on_waiting(profile, waiting)));
}

json_t *explanation_json(const struct explanation *explanation, const struct report *report)
{
    struct profile *profile = explanation->profile;
    string_array hints = explanation_hints(explanation);
    json_t *tags = json_array();
    json_t *loops = json_array();
    json_t *chains = JSON_LIST(chain, &explanation->chains, chain_object(profile, chain));

    ARRAY_EACH (tag, &explanation->tags)
        if (is_shown_tag(explanation, report, tag))
            json_array_append_new(tags, tag_object(explanation, tag));
    for (size_t i = 0, count = shown_stretches(explanation, report); i < count; i++)
        json_array_append_new(loops, stretch_object(explanation, explanation->stretches.items[i]));

    json_t *object =
        json_pack("{si sb ss so so so so so}", "version", EXPLANATION_VERSION, "calibrated",
                  !explanation->machine->is_typical, "counts", count_verdicts[profile->run.counts],
                  "total", breakdown_object(profile, &explanation->whole), "tags", tags, "loops",
                  loops, "chains", chains, "hints", JSON_LIST(hint, &hints, json_text(*hint)));
    json_t *waiting = json_array();
    for (size_t i = 0; i < shown_waiting_tags(explanation, report); i++)
        json_array_append_new(waiting, waiting_object(profile, &explanation->waiting.items[i]));
    json_object_set_new(object, "waiting", waiting);
    array_free(&hints);
    return object;
}
