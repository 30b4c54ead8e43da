/* An explanation in words, as text and as JSON.  */
#ifndef TAGPROF_REPORT_EXPLAIN_EXPLANATION_H
#define TAGPROF_REPORT_EXPLAIN_EXPLANATION_H

#include "lib/model/explain/explain.h"
#include "lib/output/json.h"
#include "lib/report/report.h"

/* These show at most the report's limit of stretches, and of each level's tags.  */
void explanation_print(const struct explanation *explanation, const struct report *report);
json_t *explanation_json(const struct explanation *explanation, const struct report *report);

/* describe.c: which findings are shown, and what they are called.  These texts, and those below,
   last as long as the profile.  */
size_t shown_stretches(const struct explanation *explanation, const struct report *report);
size_t shown_waiting_tags(const struct explanation *explanation, const struct report *report);
bool is_shown_tag(const struct explanation *explanation, const struct report *report,
                  const struct explained_tag *tag);
const char *describe_place(struct profile *profile, uint32_t number);
const char *describe_stretch(struct profile *profile, const struct stretch *stretch);
const char *describe_use(struct profile *profile, const struct data_use *use);
const char *describe_branch(struct profile *profile, const struct branch_use *branch);
const char *describe_caller(struct profile *profile, const struct call_chain *chain); /* Or null. */
const char *describe_call(struct profile *profile, const struct library_call *call);

const char *describe_wait(struct profile *profile, const struct wait_place *place);

/* advice.c: what to try against each finding's bottleneck.  */
const char *advise_on_stretch(const struct explanation *explanation, const struct stretch *stretch);
const char *advise_on_tag(const struct explanation *explanation, const struct explained_tag *tag);
const char *advise_on_waiting(struct profile *profile, const struct waiting_tag *waiting);
const char *advise_on_chain(struct profile *profile, const struct call_chain *chain);

/* What would make the estimates sharper, first about the machine file.  Free only the array.  */
string_array explanation_hints(const struct explanation *explanation);

#endif
