/* An explanation in words, as text and as JSON.  */
#ifndef TAGPROF_REPORT_EXPLAIN_EXPLANATION_H
#define TAGPROF_REPORT_EXPLAIN_EXPLANATION_H

#include "lib/model/explain/explain.h"
#include "lib/output/json.h"
#include "lib/report/report.h"

/* These show at most the report's limit of stretches, and of each level's tags.  */
void explanation_print(const struct explanation *explanation, const struct report *report);
json_t *explanation_json(const struct explanation *explanation, const struct report *report);

/* describe.c: which findings are shown, and what they are called.  The texts are to be freed.  */
size_t shown_stretches(const struct explanation *explanation, const struct report *report);
bool is_shown_tag(const struct explanation *explanation, const struct report *report,
                  const struct explained_tag *tag);
char *describe_place(const struct profile *profile, uint32_t number);
char *describe_stretch(const struct profile *profile, const struct stretch *stretch);
char *describe_use(const struct profile *profile, const struct data_use *use);
char *describe_branch(const struct profile *profile, const struct branch_use *branch);
char *describe_call(const struct profile *profile, const struct library_call *call);

/* advice.c: what to try against each finding's bottleneck.  The texts are to be freed.  */
char *advise_on_stretch(const struct explanation *explanation, const struct stretch *stretch);
char *advise_on_tag(const struct explanation *explanation, const struct explained_tag *tag);
char *advise_on_chain(struct profile *profile, const struct call_chain *chain);

/* What would make the estimates sharper, first about the machine file.  Free only the array.  */
string_array explanation_hints(const struct explanation *explanation);

#endif
