#include "plugin/unit/unit.h"

#include "plugin/arch/arch.h"
#include "plugin/common/paths.h"
#include "plugin/common/precompiled.h"
#include "plugin/unit/points.h"

#include "opts.h"
#include "toplev.h"
#include "version.h"

// The stub's machine code; see runtime/stub.
extern "C" const unsigned char stub_image[], stub_image_end[], keeper_image[], keeper_image_end[],
    namer_image[], namer_image_end[];

#define PRESENT_LABEL ".Ltagprof_present"
#define UNIT_LABEL ".Ltagprof_unit"
#define BITS_LABEL ".Ltagprof_bits"
#define CONTEXTS_LABEL ".Ltagprof_contexts"
#define RESOLVED STUB_NAME "_resolved"

namespace tagprof
{
namespace
{

struct table strings;
struct table early_strings;
byte_array source_graphs;
bool has_left_notes;
std::vector<context> register_contexts;
bool has_functions;
bool starts_early;
bool walks_frames;
std::vector<std::pair<note_kind, std::vector<std::string>>> notes;

std::string ascii_directives(const void *data, size_t size)
{
    const size_t bytes_per_line = 256;
    std::string text;

    for (size_t i = 0; i < size; i++) {
        unsigned char byte = static_cast<const unsigned char *>(data)[i];
        if (i % bytes_per_line == 0)
            text += "\t.ascii \"";
        if (ISALNUM(byte) || (byte && strchr(" _./-", byte)))
            text += char(byte);
        else
            text += {'\\', char('0' + (byte >> 6)), char('0' + (byte >> 3 & 7)),
                     char('0' + (byte & 7))};
        if ((i + 1) % bytes_per_line == 0 || i + 1 == size)
            text += "\"\n";
    }
    return text;
}

std::string code_label(uint64_t number)
{
    const std::string name = ".LDL" + std::to_string(uint32_t(number));

    return number >> 32 ? "(" + name + "+" + std::to_string(number >> 32) + ")" : name;
}

class assembly_sink : public dictionary_sink
{
public:
    assembly_sink()
        : dictionary_sink{{}, put_address, put_distance, put_unit, open_part, close_part}
    {
    }

    std::string finish()
    {
        put("");
        array_free(&pending);
        return m_text;
    }

private:
    static assembly_sink &self(dictionary_sink *sink)
    {
        return *static_cast<assembly_sink *>(sink);
    }

    static void put_address(dictionary_sink *sink, uint64_t label)
    {
        self(sink).put("\t.8byte " + code_label(label) + "\n");
    }

    static void put_distance(dictionary_sink *sink, uint64_t from, uint64_t to)
    {
        self(sink).put("\t.uleb128 " + code_label(to) + "-" + code_label(from) + "\n");
    }

    static void put_unit(dictionary_sink *sink)
    {
        self(sink).put("\t.4byte " UNIT_LABEL "\n");
    }

    // Labels that are numbers may be used again, as when units are joined at link time.
    static std::string part_label(unsigned depth, bool is_end)
    {
        return std::to_string(7460 + 2 * depth + is_end);
    }

    static void open_part(dictionary_sink *sink)
    {
        const unsigned depth = self(sink).m_depth++;

        self(sink).put("\t.uleb128 " + part_label(depth, true) + "f-" + part_label(depth, false) +
                       "f\n" + part_label(depth, false) + ":\n");
    }

    static void close_part(dictionary_sink *sink)
    {
        self(sink).put(part_label(--self(sink).m_depth, true) + ":\n");
    }

    void put(const std::string &directive)
    {
        m_text += ascii_directives(pending.items, pending.count) + directive;
        pending.count = 0;
    }

    std::string m_text;
    unsigned m_depth = 0;
};

// Frees UNIT and CHECKSUMS.
std::string unit_directives(dictionary_unit &unit, const table &pool, byte_array &checksums,
                            const std::string &label)
{
    assembly_sink sink;

    for (uint32_t i = 0; i < table_count(&pool); i++)
        array_push(&unit.strings, static_cast<const char *>(table_key(&pool, i)));
    unit.checksums = {checksums.items, checksums.count, false};
    dictionary_write_unit(&sink, &unit);
    array_free(&checksums);
    dictionary_unit_free(&unit);
    return "\t.pushsection " DICTIONARY_UNIT_SECTION ",\"\",%progbits\n" + label + sink.finish() +
           "\t.popsection\n";
}

uint32_t intern(table &pool, const char *text)
{
    if (table_count(&pool) == 0)
        table_intern_string(&pool, "");
    return text ? table_intern_string(&pool, text) : 0;
}

std::string joined_names(const std::vector<std::string> &names)
{
    std::string text;

    for (const std::string &name : names)
        text += (text.empty() ? "" : FLOW_SEPARATOR) + name;
    return text;
}

void add_contexts(dictionary_unit &unit, uint32_t (*number)(const char *))
{
    for (context tags = 0; tags < context_count(); tags++) {
        dictionary_context *written = array_extend(&unit.contexts, 1);
        for (const tag &each : tags_of(tags))
            array_push(written, {number(each.level.c_str()), number(each.name.c_str()), each.yields,
                                 number(joined_names(each.within).c_str())});
    }
}

std::string unit_record()
{
    dictionary_unit unit = {};
    byte_array checksums = {};
    // GCC leaves out of this the options that name files, so builds stay reproducible.
    char *options = gen_command_line_string(save_decoded_options, save_decoded_options_count);

    unit.source = unit_string(in_lto_p ? "" : file_name(main_input_filename).c_str());
    unit.directory = unit_string(unit_directory().c_str());
    unit.compiler = unit_string((std::string("GCC ") + version_string + " " + options).c_str());
    free(options);
    for (const std::string &level : declared_levels())
        array_push(&unit.levels, unit_string(level.c_str()));
    add_contexts(unit, unit_string);
    if (!flag_generate_lto)
        write_checksums(
            checksums, [](const char *name) { return table_find_string(&strings, name); },
            unit_string);
    return unit_directives(unit, strings, checksums, UNIT_LABEL ":\n");
}

void leave_assembly(const std::string &text)
{
    symtab->finalize_toplevel_asm(build_string(text.size() + 1, text.c_str()));
}

// Has FUNCTION called before any of the program's constructors, or after all its destructors.
// ARRAY is "init_array" or "fini_array".
std::string outermost_call(const std::string &array, const std::string &function, bool is_shared,
                           int rank = 0)
{
    return "\t.pushsection ." + array + ".0000" + std::to_string(rank) + "," +
           (is_shared ? "\"awG\",%" + array + "," + function + ",comdat" : "\"aw\",%" + array) +
           "\n\t.balign 8\n\t.8byte " + function + "\n\t.popsection\n";
}

// The linker keeps one copy of each of these in a module.
std::string shared_symbol(const std::string &name, bool is_code, const std::string &body)
{
    return "\t.pushsection " +
           (is_code ? ".text." + name + ",\"axG\",%progbits,"
                    : ".bss." + name + ",\"awG\",%nobits,") +
           name + ",comdat\n\t.balign 8\n\t.weak " + name + "\n\t.hidden " + name + "\n\t.type " +
           name + (is_code ? ",%function\n" : ",%object\n") + name + ":\n" + body + "\t.size " +
           name + ",.-" + name + "\n\t.popsection\n";
}

std::string stub_entry(const char *name, stub_operation operation)
{
    const std::string symbol = STUB_NAME "_" + std::string(name);

    return shared_symbol(symbol, true, arch::call_stub(symbol, operation));
}

std::string stub()
{
    return shared_symbol(STUB_NAME "_module", false,
                         "\t.zero " + std::to_string(sizeof(stub_module)) + "\n") +
           shared_symbol(STUB_NAME, true,
                         ascii_directives(stub_image, stub_image_end - stub_image)) +
           shared_symbol(STUB_NAME "_load", true, arch::load_stub("", "")) +
           stub_entry("unload", STUB_UNLOAD) +
           outermost_call("init_array", STUB_NAME "_load", true) +
           outermost_call("fini_array", STUB_NAME "_unload", true);
}

// The dynamic linker and other libraries' constructors call these before the module's own
// constructors run.
bool has_early_callers()
{
    for (const char *name : {"malloc", "calloc", "realloc", "free", "_Znwm", "_Znam"}) {
        tree symbol = maybe_get_identifier(name);
        const symtab_node *node = symbol ? symtab_node::get_for_asmname(symbol) : nullptr;

        if (node && TREE_PUBLIC(node->decl) && TREE_ASM_WRITTEN(node->decl))
            return true;
    }

    varpool_node *variable;
    FOR_EACH_DEFINED_VARIABLE(variable)
    if (variable->get_section() && strcmp(variable->get_section(), ".preinit_array") == 0)
        return true;
    return false;
}

// For those, the early entry is made the resolver of a constructor, and so runs as the module is
// relocated.
std::string early_entry()
{
    const bool is_resolver = has_early_callers();
    std::string text =
        is_resolver || starts_early
            ? shared_symbol(STUB_NAME "_early", true, arch::early_stub(STUB_NAME "_load"))
            : "";

    if (!is_resolver)
        return text;
    // On s390x, GNU ld does not relocate a pointer to a local one.
    return text +
           "\t.pushsection .text\n\t.balign 4\n\t.weak " RESOLVED "\n\t.hidden " RESOLVED
           "\n\t.type " RESOLVED ",%gnu_indirect_function\n" RESOLVED ":\n" +
           arch::early_stub(STUB_NAME "_load") + "\t.popsection\n" +
           outermost_call("init_array", RESOLVED, false);
}

// Those functions of tagprof.h that the unit uses.  They pass their arguments on to the stub.
std::string header_functions()
{
    static const std::pair<const char *, stub_operation> entries[] = {
        {"intern", STUB_INTERN},
        {"enter", STUB_ENTER},
        {"leave", STUB_LEAVE},
        {"start", STUB_START},
        {"stop", STUB_STOP},
        {"snapshot", STUB_SNAPSHOT},
        {"metadata", STUB_METADATA},
        {"thread_metadata", STUB_THREAD_METADATA},
        {"phase_metadata", STUB_PHASE_METADATA},
        {"set", STUB_SET},
        {"map_code", STUB_MAP_CODE},
        {"resume", STUB_RESUME},
        {"name", STUB_NAME_ARGUMENT},
    };
    std::string text;

    for (const auto &entry : entries)
        if (unit_calls(entry.first))
            text += stub_entry(entry.first, entry.second);
    if (walks_frames)
        text += shared_symbol(STUB_NAME "_walk", true, arch::walk_marked_frames(MARKED_FRAMES));
    if (unit_calls("name"))
        text += shared_symbol(arch::stub_for(STUB_NAME_ARGUMENT), true,
                              ascii_directives(namer_image, namer_image_end - namer_image));
    if (unit_calls("set") || unit_calls("map_code"))
        text += shared_symbol(arch::stub_for(STUB_KEEP), true,
                              ascii_directives(keeper_image, keeper_image_end - keeper_image)) +
                stub_entry("keep", STUB_KEEP) +
                outermost_call("init_array", STUB_NAME "_keep", true, 1);
    return text;
}

// These need no anchor, so a program that only hands on its tags, as OpenMP does, makes none.
std::string context_functions()
{
    static const std::pair<const char *, stub_operation> entries[] = {
        {"current", STUB_CURRENT}, {"adopt", STUB_ADOPT}, {"restore", STUB_RESTORE}};
    std::string text;

    for (const auto &entry : entries)
        if (unit_calls(entry.first))
            text += stub_entry(entry.first, entry.second);
    return text;
}

// The contexts that this unit puts in the register, and a constructor that has them interned.
std::string context_table()
{
    std::string spelled;

    for (context tags : register_contexts) {
        for (const tag &each : tags_of(tags))
            spelled += each.level + '\0' + each.name + '\0';
        spelled += '\0';
    }
    spelled += '\0';

    return "\t.local " BITS_LABEL "\n\t.comm " BITS_LABEL "," +
           std::to_string(std::max<size_t>(register_contexts.size(), 1) * sizeof(context_bits)) +
           ",16\n"
           "\t.pushsection .rodata\n\t.balign 2\n" CONTEXTS_LABEL ":\n" +
           ascii_directives(spelled.data(), spelled.size()) +
           "\t.popsection\n"
           "\t.pushsection .text\n\t.balign 4\n" STUB_NAME "_contexts:\n" +
           arch::load_stub(CONTEXTS_LABEL, BITS_LABEL) + "\t.popsection\n" +
           outermost_call("init_array", STUB_NAME "_contexts", false);
}

} // namespace

std::string early_start()
{
    starts_early = true;
    return arch::call_early_stub();
}

tree stub_function(const char *name, tree result, std::vector<tree> parameters)
{
    const std::string symbol = STUB_NAME "_" + std::string(name);
    tree assembler_name = get_identifier(("*" + symbol).c_str());

    if (const symtab_node *known = symtab_node::get_for_asmname(assembler_name))
        return known->decl;

    tree made = build_fn_decl(
        symbol.c_str(), build_function_type_array(result, parameters.size(), parameters.data()));
    SET_DECL_ASSEMBLER_NAME(made, assembler_name);
    DECL_VISIBILITY(made) = VISIBILITY_HIDDEN;
    DECL_VISIBILITY_SPECIFIED(made) = true;
    DECL_ATTRIBUTES(made) = tree_cons(get_identifier("leaf"), NULL_TREE, NULL_TREE);
    cgraph_node::get_create(made);
    return made;
}

tree frame_walker()
{
    tree walker = stub_function("walk", integer_type_node, {ptr_type_node});

    walks_frames = true;
    DECL_PURE_P(walker) = true;
    return walker;
}

bool unit_calls(const char *name)
{
    tree symbol = maybe_get_identifier(("*" STUB_NAME "_" + std::string(name)).c_str());

    return symbol && symtab_node::get_for_asmname(symbol);
}

void add_note(note_kind kind, const std::vector<std::string> &texts)
{
    fact remembered = texts;

    notes.emplace_back(kind, texts);
    remembered.push_back(std::to_string(kind));
    remember("notes", remembered);
}

bool may_add_notes()
{
    return !has_left_notes;
}

void add_source_graph(const source_graph &graph)
{
    source_graph_write(&source_graphs, &graph);
}

void leave_notes()
{
    dictionary_unit unit = {};
    byte_array checksums = {};

    has_left_notes = true;
    for (const fact &each : recall("notes"))
        notes.emplace_back(note_kind(strtoul(each.back().c_str(), nullptr, 10)),
                           fact(each.begin(), each.end() - 1));
    if (flag_generate_lto)
        write_checksums(checksums, early_string, early_string);
    if (notes.empty() && !source_graphs.count && !checksums.count)
        return;
    unit.directory = early_string(unit_directory().c_str());
    if (source_graphs.count)
        add_contexts(unit, early_string);
    else
        array_extend(&unit.contexts, 1);
    for (const auto &note : notes) {
        dictionary_note *written = array_extend(&unit.notes, 1);
        written->kind = note.first;
        for (size_t i = 0; i < note.second.size(); i++)
            written->strings[i] = early_string(note.second[i].c_str());
    }
    unit.source_graphs = {source_graphs.items, source_graphs.count, false};
    leave_assembly(unit_directives(unit, early_strings, checksums, ""));
    array_free(&source_graphs);
    table_free(&early_strings);
}

uint32_t early_string(const char *text)
{
    return intern(early_strings, text);
}

uint32_t unit_string(const char *text)
{
    return intern(strings, text);
}

std::string context_bits_symbol(context tags)
{
    static std::map<context, size_t> places;
    auto place = places.emplace(tags, register_contexts.size());

    if (place.second)
        register_contexts.push_back(tags);
    return BITS_LABEL "+" + std::to_string(place.first->second * sizeof(context_bits));
}

std::string dictionary_directives(const dictionary_function &described)
{
    // Tied to a label in the function's section ("o") and to its COMDAT group ("?"), the record
    // is dropped when the code is.  Functions that share a section share one of these too.
    static std::map<section *, uint64_t> anchors;
    uint64_t anchor =
        anchors.emplace(function_section(current_function_decl), described.entry).first->second;
    assembly_sink sink;

    has_functions = true;
    dictionary_write_function(&sink, &described);
    return ".pushsection " DICTIONARY_SECTION ",\"o?\",%progbits," + code_label(anchor) + "\n" +
           sink.finish() + "\t.popsection";
}

void leave_link_time_warning()
{
    static const char text[] =
        ".ifndef " PRESENT_LABEL "\n"
        ".set " PRESENT_LABEL ",1\n"
        ".warning \"tagprof: this was compiled with -flto and the plugin, and is linked without "
        "the "
        "plugin, so it gets no counters and no tags; give -fplugin when linking too\"\n"
        ".endif";

    if (flag_generate_lto && !in_lto_p)
        leave_assembly(text);
}

void start_unit()
{
    if (asm_out_file && (in_lto_p || flag_generate_lto) && !flag_wpa)
        fputs("\t.set " PRESENT_LABEL ",1\n", asm_out_file);
}

void finish_unit()
{
    if (!has_functions || seen_error())
        return;

    const std::string functions = header_functions();
    fputs((unit_record() + stub() + early_entry() + functions + context_functions()).c_str(),
          asm_out_file);
    // The constructor also lets its calls reach a recorder that attaches later.
    if (!register_contexts.empty() || !functions.empty())
        fputs(context_table().c_str(), asm_out_file);
}

} // namespace tagprof
