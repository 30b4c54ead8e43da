// Adjusts GCC's own passes for tagging.
//
// The tag register must never be allocated, yet be saved by each function that sets it, with
// unwind information: an uninstrumented caller keeps a value of its own there, and gets it back
// even after an exception.  -ffixed-REG gives only the first.  So the register is fixed when the
// allocator learns its registers, and an ordinary callee-saved one while frames are laid out.
#include "plugin/arch/arch.h"
#include "plugin/tags/passes.h"
#include "plugin/unit/contexts.h"

namespace tagprof
{
namespace
{

void (*target_register_usage)();
bool fixed_by_user;
bool released;

void fix_tag_register()
{
    target_register_usage();
    fixed_by_user = fixed_regs[arch::tag_register];
    fixed_regs[arch::tag_register] = true;
}

bool lays_out_frame(const opt_pass *pass)
{
    for (const char *name : {"ira", "reload", "pro_and_epilogue"})
        if (strcmp(pass->name, name) == 0)
            return true;
    return false;
}

void release_or_fix(const opt_pass *pass)
{
    bool release = lays_out_frame(pass) && tag_register_available();

    if (release == released)
        return;
    released = release;
    fixed_regs[arch::tag_register] = !release;
    if (!release && df)
        df_update_entry_block_defs();
}

bool has_tags(block_contexts &contexts, tree block)
{
    for (; block; block = BLOCK_CHAIN(block))
        if (contexts(block) || has_tags(contexts, BLOCK_SUBBLOCKS(block)))
            return true;
    return false;
}

// Tail merging and cross-jumping would give one region's calls to another.  Each is off for the
// length of its pass, in functions that have tags.
void keep_regions_apart(const opt_pass *pass)
{
    static int *suspended;
    int *merging = strcmp(pass->name, "pre") == 0     ? &flag_tree_tail_merge
                   : strcmp(pass->name, "jump2") == 0 ? &flag_crossjumping
                                                      : nullptr;

    if (suspended)
        *suspended = true;
    suspended = nullptr;
    if (!merging || !*merging || !cfun)
        return;

    block_contexts contexts;
    if (has_tags(contexts, DECL_INITIAL(current_function_decl))) {
        suspended = merging;
        *suspended = false;
    }
}

void before_pass(void *data, void *)
{
    const opt_pass *pass = static_cast<opt_pass *>(data);

    if (!pass->name)
        return;
    release_or_fix(pass);
    keep_regions_apart(pass);
}

} // namespace

void reserve_tag_register(const char *plugin)
{
    target_register_usage = targetm.conditional_register_usage;
    targetm.conditional_register_usage = fix_tag_register;
    register_callback(plugin, PLUGIN_PASS_EXECUTION, before_pass, nullptr);
}

bool tag_register_available()
{
    return !fixed_by_user && !global_regs[arch::tag_register];
}

} // namespace tagprof
