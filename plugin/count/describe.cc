// Cuts a function into ranges, with a label wherever the block, line, inline chain or tags change.
#include "plugin/count/describe.h"

#include "plugin/arch/arch.h"
#include "plugin/common/callees.h"
#include "plugin/common/line-directives.h"
#include "plugin/common/names.h"
#include "plugin/common/paths.h"
#include "plugin/count/guards.h"
#include "plugin/feedback/finder.h"
#include "plugin/tags/passes.h"
#include "plugin/unit/unit.h"

#include "flags.h"

namespace tagprof
{
namespace
{

// A label that is no part of the flow graph, and so changes neither alignment nor unwind
// information.  GCC numbers its own labels of this kind from 1.
uint64_t label_after(rtx_insn *insn)
{
    static int next_number = 1000000;
    rtx_note *note = emit_note_after(NOTE_INSN_DELETED, insn);

    NOTE_KIND(note) = NOTE_INSN_DELETED_DEBUG_LABEL;
    NOTE_DELETED_LABEL_NAME(note) = nullptr;
    CODE_LABEL_NUMBER(note) = next_number;
    return next_number++;
}

void locate(location_t location, uint32_t &file, uint32_t &line)
{
    // This is called for each instruction, and nearly always meets the file that it met last.
    static const char *last_name;
    static uint32_t last_file;
    expanded_location where = expand_location(location);

    if (where.file != last_name) {
        last_name = where.file;
        last_file = unit_string(where.file ? file_name(where.file).c_str() : nullptr);
    }
    file = where.line ? last_file : 0;
    line = where.line;
}

dictionary_shift describe_shift(location_t location)
{
    static std::map<const char *, uint32_t> files;
    const physical_shift shift = shift_at(location);

    if (!shift.file)
        return {};

    uint32_t &file = files[shift.file];
    if (!file)
        file = unit_string(file_name(shift.file).c_str());
    return {file, shift.lines};
}

uint32_t function_flags(tree function)
{
    uint32_t flags = FUNCTION_FOLLOWS_TAGS;

    if (is_outlined_part(function))
        flags |= FUNCTION_SPLIT;
    if (may_be_inlined(function))
        flags |= FUNCTION_INLINED;
    if (may_be_called_indirectly())
        flags |= FUNCTION_TAKEN;

    for (const rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        if (calls_any(insn, {"tagprof_enter_", STUB_NAME "_enter"}))
            flags |= FUNCTION_ENTERS_TAGS;
        if (calls_any(insn, {"tagprof_adopt_", STUB_NAME "_adopt"}))
            flags |= FUNCTION_ADOPTS;
        if (calls_any(insn, {"tagprof_set"}))
            flags |= FUNCTION_SETS_TAG;
    }
    if (arch::uses_slab_base())
        flags |= FUNCTION_USES_BASE;
    return flags;
}

// Whether INSN reads or sets the tag register for the plugin, or saves or restores it.
bool handles_tags(const rtx_insn *insn)
{
    subrtx_iterator::array_type array;

    if (!tag_register_available())
        return false;
    if (rtx operands = extract_asm_operands(PATTERN(insn)))
        return strstr(ASM_OPERANDS_TEMPLATE(operands), TAG_ASM_MARKER);
    // That would save others too.
    if (multiple_sets(insn))
        return false;
    FOR_EACH_SUBRTX (part, array, PATTERN(insn), NONCONST)
        if (REG_P(*part) && REGNO(*part) == arch::tag_register)
            return RTX_FRAME_RELATED_P(insn) || prologue_epilogue_contains(insn);
    return false;
}

bool has_bytes(const rtx_insn *insn)
{
    return NONDEBUG_INSN_P(insn) && GET_CODE(PATTERN(insn)) != USE &&
           GET_CODE(PATTERN(insn)) != CLOBBER;
}

bool is_aligned(rtx_insn *label)
{
    return label_to_alignment(label).levels[0].log > 0 || align_labels.levels[0].log > 0;
}

class describer
{
public:
    describer(const machine_graph &graph, const edit_log &edits, const timer_sites &timers,
              const probe_sites &probes, dictionary_function &described)
        : m_graph(graph), m_edits(edits), m_timers(timers), m_probes(probes),
          m_described(described), m_points(graph)
    {
        dictionary_frame own = {};

        own.function = unit_string(source_name(current_function_decl).c_str());
        locate(DECL_SOURCE_LOCATION(current_function_decl), own.file, own.line);
        own.shift = describe_shift(DECL_SOURCE_LOCATION(current_function_decl));
        array_push(&described.frames, own);
        m_frames[NULL_TREE] = 0;
        m_points.add_frame(current_function_decl);
        described.context = m_contexts(NULL_TREE);
        m_source = {0, 0, RANGE_CODE, 0, described.context, 0, own.file, own.line, own.shift};

        for (uint32_t i = 0; i < graph.segments.size(); i++) {
            m_segments[graph.segments[i].head] = i;
            for (const rtx_insn *insn : graph.segments[i].code)
                m_segments[insn] = i;
        }
    }

    void describe()
    {
        for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
            auto segment = m_segments.find(insn);
            auto added = m_edits.additions.find(insn);

            if (NOTE_P(insn) && NOTE_KIND(insn) == NOTE_INSN_SWITCH_TEXT_SECTIONS)
                close_part();
            else if (added != m_edits.additions.end())
                describe_addition(insn, added->second);
            else if (arch::is_alignment(insn))
                describe_alignment(insn);
            else if (segment == m_segments.end())
                describe_data(insn);
            else if (insn == m_graph.segments[segment->second].head)
                describe_head(insn, segment->second);
            else if (has_bytes(insn))
                describe_code(insn, segment->second);
            else if (m_probes.count(insn))
                describe_probe(insn, segment->second);
        }
        close_part();
        add_timers(nullptr);
        m_points.describe(m_described);
    }

private:
    uint32_t frame_of(tree block)
    {
        if (block && TREE_CODE(block) != BLOCK)
            block = NULL_TREE;

        auto known = m_frames.find(block);
        if (known != m_frames.end())
            return known->second;

        uint32_t frame = frame_of(BLOCK_SUPERCONTEXT(block));
        if (tree origin = function_inlined_as(block)) {
            dictionary_frame inlined = {};
            inlined.function = unit_string(source_name(origin).c_str());
            inlined.parent = frame;
            inlined.shift = describe_shift(BLOCK_SOURCE_LOCATION(block));
            inlined.call_point = m_points.at(frame, BLOCK_SOURCE_LOCATION(block)).stretch;
            m_points.add_frame(origin);
            locate(DECL_SOURCE_LOCATION(origin), inlined.file, inlined.line);
            locate(BLOCK_SOURCE_LOCATION(block), inlined.call_file, inlined.call_line);
            frame = m_described.frames.count;
            array_push(&m_described.frames, inlined);
        }
        m_frames[block] = frame;
        return frame;
    }

    // Makes INSN's source the current one.  Code that GCC made up has none, and keeps the last.
    bool follow_source(const rtx_insn *insn)
    {
        location_t location = INSN_LOCATION(insn);
        tree block = LOCATION_BLOCK(location);
        bool located = LOCATION_LOCUS(location) >= RESERVED_LOCATION_COUNT;

        if (prologue_epilogue_contains(insn))
            block = NULL_TREE;
        else if (!block)
            return false;
        m_source.context = m_contexts(block);
        if (located) {
            m_source.frame = frame_of(block);
            locate(location, m_source.file, m_source.line);
            m_source.shift = describe_shift(location);
        }
        return true;
    }

    // Continues the current range with INSN, if that is alike and may be joined.
    void add_range(rtx_insn *insn, range_kind kind, uint32_t edge, bool may_join = true)
    {
        dictionary_range range = m_source;
        dictionary_range *last = m_last_insn ? array_last(&m_described.ranges) : nullptr;

        m_last_insn = insn;
        range.kind = kind;
        range.edge = edge;
        if (may_join && last && last->kind == kind && last->edge == edge &&
            last->context == range.context && last->frame == range.frame &&
            last->file == range.file && last->line == range.line &&
            last->shift.file == range.shift.file && last->shift.lines == range.shift.lines)
            return;
        range.start = label_after(PREV_INSN(insn));
        if (last)
            last->end = range.start;
        array_push(&m_described.ranges, range);
    }

    void close_part()
    {
        if (m_last_insn)
            array_last(&m_described.ranges)->end = label_after(m_last_insn);
        m_last_insn = nullptr;
        m_starts_cold_calls = m_starts_cold_turns = true;
    }

    void add_padding_before(rtx_insn *insn, uint32_t index)
    {
        const std::vector<uint32_t> &in = m_graph.segments[index].in;
        auto fall = std::find_if(in.begin(), in.end(), [&](uint32_t link) {
            return m_graph.links[link].kind == LINK_FALL;
        });

        if (fall != in.end())
            add_range(insn, RANGE_PADDING, m_described.segment_count + *fall, false);
        else if (m_last_insn)
            add_range(insn, RANGE_GAP, index);
    }

    // It belongs with what follows: a segment's start, or an instruction within one.
    void describe_alignment(rtx_insn *alignment)
    {
        rtx_insn *next = alignment;

        while (next && !m_segments.count(next))
            next = NEXT_INSN(next);
        if (next && next == m_graph.segments[m_segments[next]].head)
            add_padding_before(alignment, m_segments[next]);
        else if (next)
            add_range(alignment, RANGE_PADDING, m_segments[next], false);
    }

    // What is in no segment may still take room: a table of jumps, or what an instruction refers
    // to.
    void describe_data(rtx_insn *insn)
    {
        if (m_last_insn && (LABEL_P(insn) ? JUMP_TABLES_IN_TEXT_SECTION &&
                                                jump_table_for_label(as_a<rtx_code_label *>(insn))
                                          : has_bytes(insn)))
            add_range(insn, RANGE_GAP, 0);
    }

    // The part of INSN after its lead runs as often as a link does.
    void describe_trailer(rtx_insn *insn, uint32_t index, uint64_t start)
    {
        const std::vector<uint32_t> &out = m_graph.segments[index].out;
        const auto way = std::find_if(out.begin(), out.end(), [&](uint32_t link) {
            return m_graph.links[link].kind == (CALL_P(insn) ? LINK_FALL : LINK_BRANCH);
        });
        dictionary_range trailer = *array_last(&m_described.ranges);

        trailer.start = array_last(&m_described.ranges)->end = start;
        trailer.kind = way == out.end() ? RANGE_GAP : RANGE_PADDING;
        trailer.edge = way == out.end() ? index : m_described.segment_count + *way;
        array_push(&m_described.ranges, trailer);
    }

    void describe_head(rtx_insn *head, uint32_t index)
    {
        const segment &started = m_graph.segments[index];

        if (LABEL_P(head) && is_aligned(head))
            add_padding_before(head, index);
        // What comes before a block's first located instruction belongs with that one.
        for (const rtx_insn *insn : started.code)
            if (has_bytes(insn) && follow_source(insn))
                return;
        follow_neighbour(index);
    }

    // A segment without any has the tags of the only one that leads to it, or else that it leads
    // to. The code that happens to lie before it may be of any region.
    void follow_neighbour(uint32_t index)
    {
        const segment &bare = m_graph.segments[index];
        const uint32_t before = bare.in.size() == 1 ? m_graph.links[bare.in[0]].from : OUTSIDE;
        const uint32_t after = bare.out.size() == 1 ? m_graph.links[bare.out[0]].to : OUTSIDE;
        tree block = before != OUTSIDE ? located_block(before, true) : NULL_TREE;

        block = !block && after != OUTSIDE ? located_block(after, false) : block;
        if (block)
            m_source.context = m_contexts(block);
    }

    // That of a segment's first located instruction, or of its last.
    tree located_block(uint32_t index, bool is_last) const
    {
        tree found = NULL_TREE;

        for (const rtx_insn *insn : m_graph.segments[index].code)
            if (has_bytes(insn) && (is_last || !found) && LOCATION_BLOCK(INSN_LOCATION(insn)))
                found = LOCATION_BLOCK(INSN_LOCATION(insn));
        return found;
    }

    void describe_code(rtx_insn *insn, uint32_t segment)
    {
        if (follow_source(insn) && !prologue_epilogue_contains(insn))
            m_points.add(insn, m_source.frame, segment);

        auto site = m_edits.retargeted.find(insn);
        bool is_site = site != m_edits.retargeted.end();
        bool calls_agent = m_timers.count(insn) || m_probes.count(insn);
        add_range(insn, calls_agent || handles_tags(insn) ? RANGE_OVERHEAD : RANGE_CODE, segment,
                  !is_site && !calls_agent);
        if (is_site)
            add_site(site->second.added);
        add_timers(insn);
        if (m_probes.count(insn))
            describe_probe(insn, segment);
        if (CALL_P(insn) && !calls_agent && (m_described.flags & FUNCTION_COUNTED))
            describe_call(insn);
        if (insn == m_graph.segments[segment].code.back() && arch::lead_size(insn))
            describe_trailer(insn, segment,
                             label_plus(label_after(PREV_INSN(insn)), arch::lead_size(insn)));
    }

    // The stub is no part of the program, and linkers remove calls that look up a thread's
    // variable.
    void describe_call(rtx_insn *insn)
    {
        const char *callee = callee_name(insn);

        if (strncmp(callee, STUB_NAME, strlen(STUB_NAME)) == 0 ||
            strcmp(callee, "__tls_get_addr") == 0 || strcmp(callee, "__tls_get_offset") == 0)
            return;
        array_push(&m_described.calls, (dictionary_call{label_after(PREV_INSN(insn)),
                                                        unit_string(callee), m_starts_cold_calls}));
        m_starts_cold_calls = false;
        if (SIBLING_CALL_P(insn) && may_not_return(insn))
            array_push(&m_described.tail_callees, unit_string(callee));
    }

    // One that has bytes starts the last range.
    void describe_probe(const rtx_insn *insn, uint32_t segment)
    {
        const location_t location = INSN_LOCATION(insn);
        dictionary_value value = m_probes.at(insn);

        value.frame = frame_of(LOCATION_BLOCK(location));
        locate(location, value.file, value.line);
        value.point = m_points.at(value.frame, location).stretch;
        value.statement = m_points.at(value.frame, location).statement;
        value.context = m_contexts(LOCATION_BLOCK(location));
        value.segment = segment;
        value.address = value.is_fixed ? 0 : array_last(&m_described.ranges)->start;
        array_push(&m_described.values, value);
    }

    // At the start of the last range.
    void add_timers(const rtx_insn *insn)
    {
        auto site = m_timers.find(insn);

        if (site == m_timers.end() || !m_described.ranges.count)
            return;
        for (dictionary_timer timer : site->second) {
            timer.address = array_last(&m_described.ranges)->start;
            array_push(&m_described.timers, timer);
        }
    }

    // At the start of the last range.
    void add_site(snippet added)
    {
        added.site.address = array_last(&m_described.ranges)->start;
        if (added.is_site)
            array_push(&m_described.sites, added.site);
        else
            array_push(&m_described.turns, {added.site.address, added.turn, added.site.needs,
                                            std::exchange(m_starts_cold_turns, false)});
    }

    void describe_addition(rtx_insn *insn, const addition &made)
    {
        if (LABEL_P(insn))
            follow_source(m_graph.jump_of(made.segment));
        const bool is_patched = made.added.is_site || made.added.turn != TURN_KIND_COUNT;
        add_range(insn, RANGE_OVERHEAD, made.segment, !is_patched);
        if (is_patched)
            add_site(made.added);
    }

    const machine_graph &m_graph;
    const edit_log &m_edits;
    const timer_sites &m_timers;
    const probe_sites &m_probes;
    dictionary_function &m_described;
    point_finder m_points;
    std::map<const rtx_insn *, uint32_t> m_segments; // Of each head and instruction.
    std::map<tree, uint32_t> m_frames;
    block_contexts m_contexts;
    dictionary_range m_source = {};
    rtx_insn *m_last_insn = nullptr; // Of the open range.
    bool m_starts_cold_calls = false;
    bool m_starts_cold_turns = false;
};

// Whether the code of NEXT follows that of LAST directly.
bool is_adjacent(rtx_insn *last, rtx_insn *next)
{
    rtx_insn *insn = NEXT_INSN(last);

    while (insn != next && insn && (DEBUG_INSN_P(insn) || NOTE_P(insn)) &&
           !(NOTE_P(insn) && NOTE_KIND(insn) == NOTE_INSN_SWITCH_TEXT_SECTIONS))
        insn = NEXT_INSN(insn);
    return insn == next;
}

void describe_stays(const std::vector<stay> &stays, dictionary_function &described)
{
    rtx_insn *last = nullptr;

    for (const stay &each : stays) {
        dictionary_stay labelled = each.described;
        labelled.start = last && is_adjacent(last, each.first) ? array_last(&described.stays)->end
                                                               : label_after(PREV_INSN(each.first));
        labelled.end = label_after(each.last);
        array_push(&described.stays, labelled);
        last = each.last;
    }
}

// Notes the names by which other units can call NODE.
void describe_names(cgraph_node *node, dictionary_function &described)
{
    ipa_ref *alias;

    if (TREE_PUBLIC(node->decl))
        described.flags |= FUNCTION_PUBLIC;
    if (TREE_PUBLIC(node->decl) && node->alias)
        array_push(&described.aliases, unit_string(linkage_name(node->decl)));
    FOR_EACH_ALIAS(node, alias)
    if (!dyn_cast<cgraph_node *>(alias->referring)->ifunc_resolver)
        describe_names(dyn_cast<cgraph_node *>(alias->referring), described);
}

} // namespace

void describe_function(const machine_graph &graph, const edit_log &edits, const timer_sites &timers,
                       const probe_sites &probes, dictionary_function &described)
{
    described.symbol = unit_string(linkage_name(current_function_decl));
    described.is_big_endian = BYTES_BIG_ENDIAN;
    described.flags |= function_flags(current_function_decl);
    if (described.flags & FUNCTION_ENTERS_TAGS)
        described.tag_frame = tag_frame_distance(cfun);
    if (described.flags & FUNCTION_COUNTED) {
        described.flags |= FUNCTION_LISTS_CALLS;
        describe_names(cgraph_node::get(current_function_decl), described);
    }
    describer(graph, edits, timers, probes, described).describe();
    describe_stays(edits.stays, described);
    if (!described.ranges.count)
        return;
    described.entry = described.ranges.items[0].start;

    // Not in GCC's heap, which searches all its free pages for each object larger than one.
    static std::string directives;
    directives = dictionary_directives(described);
    emit_insn_after_noloc(gen_rtx_ASM_INPUT_loc(VOIDmode, directives.c_str(), BUILTINS_LOCATION),
                          get_insns(), nullptr);
}

} // namespace tagprof
