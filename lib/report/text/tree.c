/* The call tree, from the outermost callers down or from the costliest functions up.  It follows
   the stacks where the main metric has them.  Otherwise it unfolds the call graph, and takes a
   function to divide its cost in the same way under all its callers.  By a level, it is the tree of
   the tags that nest in each other there.  */
#include "lib/profile/call-edges.h"
#include "lib/report/text/text.h"

enum {
    USUAL_LINES = 100,
    DEEPEST_INDENT = 60,
};

/* Branches with a smaller share are left out, unless a limit is given.  */
static const double least_share = 0.005;
static const double least_share_with_limit = 1e-5;

struct branch {
    uint32_t parent;
    uint32_t label;
    uint32_t symbol; /* Of the compiled function that it is or is inlined into.  */
    bool is_inlined;
    quantity self;
    quantity total;
    index_array children;
};

/* The calls from one compiled function to another, by their labels.  */
struct link {
    uint64_t calls;
    quantity cost;
    bool is_guess;
};

struct function {
    quantity self;
    quantity called; /* The cost of the calls to it, and of those that it makes.  */
    quantity calling;
    index_array links; /* Those that lead on from it, in the tree's direction.  */
};

struct tree {
    const struct report *report;
    struct profile *profile;
    bool is_inverted;
    const struct key *level; /* Or null.  */
    uint32_t metric;
    quantity least;
    bool has_stacks;
    ARRAY(struct branch) branches; /* The first is the root.  */
    struct table numbers;          /* Of the branches, by their parents and labels.  */
    struct table links;
    struct table functions;
    struct grid grid;
    size_t lines;
};

static struct branch *add_cost(struct tree *tree, uint32_t *at, struct branch wanted)
{
    const uint32_t key[] = {*at, wanted.label, wanted.is_inlined};
    uint32_t *number = TABLE_GET(&tree->numbers, key, uint32_t);

    if (!*number) {
        *number = (uint32_t)tree->branches.count;
        array_push(&tree->branches.items[*at].children, *number);
        array_push(&tree->branches,
                   {*at, wanted.label, wanted.symbol, .is_inlined = wanted.is_inlined});
    }
    *at = *number;
    tree->branches.items[*at].total += wanted.total;
    return &tree->branches.items[*at];
}

static uint32_t symbol_of(struct tree *tree, uint32_t code)
{
    return profile_symbol_label(tree->profile, profile_code_at(tree->profile, code));
}

static void add_stack(void *state, const struct fact *fact)
{
    struct tree *tree = state;
    const uint32_t own = symbol_of(tree, fact->place.code);
    index_array codes = {0};
    uint32_t at = 0;

    if (fact->metric != tree->metric)
        return;
    for (uint32_t code = fact->place.code; code != NO_INDEX;
         code = profile_code_at(tree->profile, code)->caller)
        array_push(&codes, code);
    for (size_t i = 0; i < codes.count; i++) {
        const size_t depth = tree->is_inverted ? i : codes.count - 1 - i;
        const struct code *code = profile_code_at(tree->profile, codes.items[depth]);
        const bool is_inlined = code->frame;
        struct branch *branch =
            add_cost(tree, &at,
                     (struct branch){.label = profile_function_label(tree->profile, code),
                                     .symbol = symbol_of(tree, codes.items[depth]),
                                     .is_inlined = is_inlined,
                                     .total = fact->amount.self});

        branch->self += depth == 0 ? fact->amount.self : 0;
        tree->has_stacks |= !is_inlined && depth + 1 < codes.count;
    }
    tree->branches.items[0].total += fact->amount.self;
    TABLE_GET(&tree->functions, own, struct function)->self += fact->amount.self;
    array_free(&codes);
}

static void add_nest(void *state, const struct fact *fact)
{
    struct tree *tree = state;
    index_array names = {0};
    uint32_t at = 0;

    if (fact->metric != tree->metric)
        return;
    profile_enclosing_tags(tree->profile, fact->place.tags, tree->level->level, &names);
    array_push(&names, profile_tag_at(tree->profile, fact->place.tags, tree->level->level));
    for (size_t i = 0; i < names.count; i++) {
        const size_t depth = tree->is_inverted ? names.count - 1 - i : i;

        add_cost(tree, &at,
                 (struct branch){.label = names.items[depth], .total = fact->amount.self})
            ->self += depth + 1 == names.count ? fact->amount.self : 0;
    }
    tree->branches.items[0].total += fact->amount.self;
    array_free(&names);
}

static void add_links(struct tree *tree, struct selector *selector)
{
    struct table edges = {0};

    select_call_edges(selector, &edges);
    for (uint32_t i = 0; i < table_count(&edges); i++) {
        const struct call_edge *edge = table_value(&edges, i);
        const uint32_t ends[] = {symbol_of(tree, edge->site), symbol_of(tree, edge->callee)};
        const uint32_t known = table_count(&tree->links);
        const quantity cost =
            ends[0] != ends[1] && edge->costs[tree->metric] > 0 ? edge->costs[tree->metric] : 0;
        struct link *link = TABLE_GET(&tree->links, ends, struct link);

        *link = (struct link){link->calls + edge->calls, link->cost + cost,
                              link->is_guess || edge->is_guess};
        TABLE_GET(&tree->functions, ends[0], struct function)->calling += cost;
        TABLE_GET(&tree->functions, ends[1], struct function)->called += cost;

        struct function *first =
            TABLE_GET(&tree->functions, ends[tree->is_inverted], struct function);
        if (table_count(&tree->links) > known)
            array_push(&first->links, known);
    }
    table_free(&edges);
}

static bool is_on_path(const struct tree *tree, uint32_t at, uint32_t symbol)
{
    while (at && tree->branches.items[at].symbol != symbol)
        at = tree->branches.items[at].parent;
    return at;
}

/* Adds under the branch AT one for COST of SYMBOL, and those that its links lead to.  */
static void unfold(struct tree *tree, uint32_t at, uint32_t symbol, quantity cost)
{
    const struct function *function = TABLE_GET(&tree->functions, symbol, struct function);
    const quantity scale = cost / fmaxl(function->self + function->calling, function->called);
    const bool is_first = !at;

    if (!(cost > tree->least) || is_on_path(tree, at, symbol))
        return;
    add_cost(tree, &at, (struct branch){.label = symbol, .symbol = symbol, .total = cost})->self +=
        tree->is_inverted ? cost * is_first : function->self * scale;
    ARRAY_EACH (number, &function->links)
        unfold(tree, at, ((const uint32_t *)table_key(&tree->links, *number))[!tree->is_inverted],
               ((const struct link *)table_value(&tree->links, *number))->cost * scale);
}

static void clear_branches(struct tree *tree)
{
    ARRAY_EACH (branch, &tree->branches)
        array_free(&branch->children);
    tree->branches.count = 1;
    table_free(&tree->numbers);
}

static void unfold_graph(struct tree *tree)
{
    clear_branches(tree);
    for (uint32_t i = 0; i < table_count(&tree->functions); i++) {
        const struct function *function = table_value(&tree->functions, i);

        unfold(tree, 0, *(const uint32_t *)table_key(&tree->functions, i),
               tree->is_inverted ? function->self
                                 : function->self + function->calling - function->called);
    }
}

static int costliest_first(const void *left, const void *right, void *state)
{
    const struct branch *branches = ((const struct tree *)state)->branches.items;
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;

    return branches[a].total != branches[b].total ? COMPARE(branches[b].total, branches[a].total)
                                                  : COMPARE(a, b);
}

/* The link that the step from its parent to BRANCH follows, or null.  */
static const struct link *link_to(const struct tree *tree, const struct branch *branch)
{
    const struct branch *parent = &tree->branches.items[branch->parent];
    const struct branch *callee = tree->is_inverted ? parent : branch;
    const uint32_t ends[] = {(tree->is_inverted ? branch : parent)->symbol, callee->symbol};

    return branch->parent && !callee->is_inlined ? table_look_up(&tree->links, ends, sizeof ends)
                                                 : NULL;
}

static void add_line(struct tree *tree, const struct branch *branch, int indent)
{
    const struct link *link = link_to(tree, branch);
    const char *label = profile_text(tree->profile, branch->label);
    char *name = !tree->level ? name_for_people(tree->report, label ? label : "[unknown]")
                 : label      ? memory_format("%s", label)
                              : memory_format("(no %s)", tree->level->name);

    grid_add_share(&tree->grid, (double)branch->total, (double)tree->branches.items->total);
    grid_add_share(&tree->grid, branch->self > 0 ? (double)branch->self : NAN,
                   (double)tree->branches.items->total);
    add_amount(&tree->grid, tree->profile, tree->metric,
               tree->profile->metrics.items[tree->metric].role == ROLE_MEASURE
                   ? branch->total
                   : roundl(branch->total));
    if (tree->profile->metrics.items[tree->metric].has_sampled_paths && !tree->level)
        grid_mark_estimate(&tree->grid);
    if (table_count(&tree->links))
        add_count(&tree->grid, tree->profile, link && !link->is_guess, link ? link->calls : 0);
    grid_add_source(&tree->grid, branch->is_inlined ? STYLE_FAINT : STYLE_PLAIN,
                    phrase(tree->profile, "%*s%s%s",
                           indent < DEEPEST_INDENT ? indent : DEEPEST_INDENT, "", name,
                           branch->is_inlined ? " (inlined)" : ""));
    grid_end_row(&tree->grid);
    free(name);
}

static void add_lines(struct tree *tree, uint32_t at, int indent)
{
    const index_array children = tree->branches.items[at].children;

    if (children.count)
        qsort_r(children.items, children.count, sizeof *children.items, costliest_first, tree);
    ARRAY_EACH (child, &children) {
        if (tree->branches.items[*child].total < tree->least)
            return;
        if (tree->lines++ < report_limit(tree->report, USUAL_LINES))
            add_line(tree, &tree->branches.items[*child], indent);
        add_lines(tree, *child, indent + 1);
    }
}

static void print_tree(struct tree *tree)
{
    const size_t limit = report_limit(tree->report, USUAL_LINES);
    const struct metric *metric = &tree->profile->metrics.items[tree->metric];

    GRID_ADD_HEADINGS(&tree->grid,
                      tree->is_inverted ? "share"
                      : tree->level     ? "with nested"
                                        : "with callees",
                      "own", metric->role == ROLE_SAMPLES ? "samples" : metric->name,
                      table_count(&tree->links) ? "calls" : NULL);
    if (tree->level)
        grid_add_text(&tree->grid, STYLE_HEADING, "%s, and the tags %s it", tree->level->name,
                      tree->is_inverted ? "around" : "within");
    else
        grid_add_text(&tree->grid, STYLE_HEADING,
                      tree->is_inverted ? "function, and its callers"
                                        : "function, and its callees");
    grid_end_row(&tree->grid);
    add_lines(tree, 0, 0);
    finish_table(&tree->grid, tree->report, tree->lines > limit ? tree->lines - limit : 0);
    if (table_count(&tree->links))
        SAY(tree->report, STYLE_FAINT,
            "  Calls are all those between the two functions, by whatever path.");
    if (!tree->has_stacks && table_count(&tree->links))
        SAY(tree->report, STYLE_FAINT,
            "  There are no stacks, so the costs of functions with several callers are estimates.");
}

void report_as_tree(const struct report *report, bool is_inverted)
{
    struct tree tree = {report, report->profile, is_inverted,
                        report->keys.count ? report->keys.items : NULL,
                        .metric = profile_main_metric(report->profile)};
    struct selector selector = {report->profile, .conditions = &report->conditions};

    describe_run(report);
    if (tree.metric == NO_INDEX)
        return;
    array_push(&tree.branches, {0});
    if (tree.level && tree.metric == profile_metric_in(tree.profile, ROLE_INSTRUCTIONS))
        SAY(report, STYLE_WARM,
            "Note     only samples show how tags nest, so this lists the innermost");
    select_costs(&selector, tree.level ? add_nest : add_stack, &tree);
    if (!tree.level)
        add_links(&tree, &selector);
    tree.least =
        tree.branches.items->total * (report->limit ? least_share_with_limit : least_share);
    if (!tree.has_stacks && table_count(&tree.links))
        unfold_graph(&tree);
    print_tree(&tree);

    for (uint32_t i = 0; i < table_count(&tree.functions); i++)
        array_free(&((struct function *)table_value(&tree.functions, i))->links);
    clear_branches(&tree);
    array_free(&tree.branches);
    table_free(&tree.functions);
    table_free(&tree.links);
    selector_free(&selector);
}
