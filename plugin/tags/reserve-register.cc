// Adjusts GCC's own passes for tagging.
//
// The tag register must never be allocated, yet be saved by each function that sets it, with
// unwind information: an uninstrumented caller keeps a value of its own there, and gets it back
// even after an exception.  -ffixed-REG gives only the first.  So the register is fixed when the
// allocator learns its registers, and an ordinary callee-saved one while frames are laid out.
#include "plugin/arch/arch.h"
#include "plugin/tags/passes.h"
#include "plugin/unit/contexts.h"

#include "varasm.h"

namespace tagprof
{
namespace
{

void (*target_register_usage)();
bool fixed_by_user;
bool released;
bool is_lent; // To the allocator, for the current function.

void fix_tag_register()
{
    target_register_usage();
    fixed_by_user = fixed_regs[arch::tag_register];
    fixed_regs[arch::tag_register] |= !is_lent;
}

// At most.  An operand in memory has its address in one.
unsigned registers_for(tree operand)
{
    tree value = TREE_VALUE(operand);
    const char *constraint = TREE_STRING_POINTER(TREE_VALUE(TREE_PURPOSE(operand)));
    const bool is_number = INTEGRAL_TYPE_P(TREE_TYPE(value)) || POINTER_TYPE_P(TREE_TYPE(value));

    if (ISDIGIT(*constraint) || (CONSTANT_CLASS_P(value) && strpbrk(constraint, "ing")))
        return 0;
    if (!is_number && !strpbrk(constraint, "rm"))
        return 0;
    return is_number && TYPE_PRECISION(TREE_TYPE(value)) > BITS_PER_WORD ? 2 : 1;
}

unsigned registers_for(const gasm *assembly)
{
    unsigned count = 0;

    for (unsigned i = 0; i < gimple_asm_noutputs(assembly); i++)
        count += registers_for(gimple_asm_output_op(assembly, i));
    for (unsigned i = 0; i < gimple_asm_ninputs(assembly); i++)
        count += registers_for(gimple_asm_input_op(assembly, i));
    for (unsigned i = 0; i < gimple_asm_nclobbers(assembly); i++) {
        const int reg =
            decode_reg_name(TREE_STRING_POINTER(TREE_VALUE(gimple_asm_clobber_op(assembly, i))));

        count += reg >= 0 && TEST_HARD_REG_BIT(reg_class_contents[GENERAL_REGS], reg);
    }
    return count;
}

// From the function's expansion to its end.
void lend_or_reclaim(const opt_pass *pass)
{
    const bool lends = strcmp(pass->name, "expand") == 0
                           ? tag_register_available() && needs_every_register(cfun)
                           : is_lent && strcmp(pass->name, "*clean_state") != 0;

    if (lends != std::exchange(is_lent, lends))
        reinit_regs();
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
    bool release = lays_out_frame(pass) && tag_register_available() && !is_lent;

    if (release == released)
        return;
    released = release;
    fixed_regs[arch::tag_register] = !release;
    if (!release && df)
        df_update_entry_block_defs();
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
    if (merging && *merging && cfun && has_tags(cfun)) {
        suspended = merging;
        *suspended = false;
    }
}

void before_pass(void *data, void *)
{
    const opt_pass *pass = static_cast<opt_pass *>(data);

    if (!pass->name)
        return;
    lend_or_reclaim(pass);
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

bool needs_every_register(function *fun)
{
    unsigned free = 0;
    basic_block block;

    for (unsigned reg = 0; reg < FIRST_PSEUDO_REGISTER; reg++)
        free += TEST_HARD_REG_BIT(reg_class_contents[GENERAL_REGS], reg) && !fixed_regs[reg] &&
                reg != HARD_FRAME_POINTER_REGNUM;
    FOR_EACH_BB_FN (block, fun)
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
            if (is_a<gasm *>(gsi_stmt(at)) && registers_for(as_a<gasm *>(gsi_stmt(at))) > free)
                return true;
    return false;
}

bool tag_register_available()
{
    return !fixed_by_user && !global_regs[arch::tag_register];
}

} // namespace tagprof
