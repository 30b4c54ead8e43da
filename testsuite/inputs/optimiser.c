/* A user of libtagprof-model, which prints what it makes of the machine file that it is given.  */
#include <locale.h>
#include <stdio.h>
#include <tagprof-model.h>

static tagprof_pattern *basic(enum tagprof_basic_kind kind, unsigned region, double n, double r)
{
    const struct tagprof_basic described = {.kind = kind, .region = region, .n = n, .r = r};

    return tagprof_pattern_new(&described, NULL);
}

static void print_cost(const tagprof_machine *machine, tagprof_pattern *pattern)
{
    struct tagprof_cost cost;

    if (tagprof_predict(machine, pattern, TAGPROF_NUMERICAL, &cost))
        printf("%.0f %.0f\n", cost.misses[TAGPROF_L2], cost.ns);
    tagprof_pattern_free(pattern);
}

int main(int count, char **arguments)
{
    struct tagprof_model_error error;

    setlocale(LC_ALL, "");

    tagprof_machine *machine = tagprof_machine_load(count > 1 ? arguments[1] : NULL, &error);
    if (!machine) {
        puts(error.message);
        return 1;
    }
    print_cost(machine,
               tagprof_pattern_then(basic(TAGPROF_R_TRAV, 1, 8000, 0),
                                    tagprof_pattern_with(basic(TAGPROF_S_TRAV, 0, 16000, 0),
                                                         basic(TAGPROF_RR_ACC, 1, 8000, 16000))));
    print_cost(machine, tagprof_pattern_parse(
                            "r_trav(H,n=8000) ; s_trav(n=1.6e4) & rr_acc(H,r=16000)", &error));
    if (!tagprof_pattern_parse("s_trav(n=1,x=2)", &error))
        printf("%zu\n", error.offset);
    printf("%.0f\n", 1000 * tagprof_branch_miss_rate(0.1, 2));
    tagprof_machine_free(machine);
    return 0;
}
