/* Each file becomes a recording in memory: its modules were counted, and no counter moved.  */
#include "lib/import/recording/unrun.h"

#include "lib/format/object.h"
#include "lib/format/source.h"
#include "lib/import/recording/load.h"
#include "lib/profile/module.h"

#include <ar.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#define THIN_ARCHIVE "!<thin>\n"

struct unrun {
    struct profile *profile;
    struct table known; /* The identities of the functions that the profile has.  */

    /* Of the file at hand.  */
    struct recording_writer writer;
    uint64_t modules;
    bool has_dictionary;
    bool has_code;
};

static bool file_starts_with(const char *path, const char *magic)
{
    char head[SARMAG] = "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    const size_t size = file ? fread(head, 1, strlen(magic), file) : 0;

    if (file)
        fclose(file);
    return size == strlen(magic) && memcmp(head, magic, size) == 0;
}

bool unrun_code_is_at(const char *path)
{
    return file_starts_with(path, ELFMAG) || file_starts_with(path, ARMAG) ||
           file_starts_with(path, THIN_ARCHIVE);
}

/* A hash of the name and the file of FRAME's source function.  */
static uint64_t identity_of(const struct dictionary_unit *unit,
                            const struct dictionary_frame *frame)
{
    const char *name = unit->strings.items[frame->function];
    char *path =
        source_path(unit->strings.items[unit->directory], unit->strings.items[frame->file]);
    const uint64_t hash = XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits(path, strlen(path)));

    free(path);
    return hash;
}

static void note_functions(struct unrun *unrun, const struct dictionary *dictionary)
{
    ARRAY_EACH (function, &dictionary->functions) {
        ARRAY_EACH (frame, &function->frames) {
            const uint64_t identity = identity_of(dictionary_unit_of(dictionary, function), frame);
            table_intern(&unrun->known, &identity, sizeof identity);
        }
    }
}

/* Sections that the linker is to exclude hold the code of -flto.  */
static bool has_code(Elf *elf)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_size &&
            (header.sh_flags & (SHF_EXECINSTR | SHF_EXCLUDE)))
            return true;
    return false;
}

/* Writes the module in ELF, with the functions that are known already left out.  */
static bool write_module(struct unrun *unrun, Elf *elf, const char *name, struct failure *failure)
{
    byte_array bytes = {0};
    number_array left_out = {0};
    struct dictionary dictionary;

    object_read_dictionary(elf, &bytes);

    const bool is_whole = dictionary_read(&dictionary, bytes.items, bytes.count, failure);
    ARRAY_EACH (function, &dictionary.functions) {
        const uint64_t identity =
            identity_of(dictionary_unit_of(&dictionary, function), function->frames.items);
        if (table_find(&unrun->known, &identity, sizeof identity) != NO_INDEX)
            array_push(&left_out, function->entry);
    }
    if (left_out.count < dictionary.functions.count) {
        recording_write(
            &unrun->writer,
            &(struct record){RECORD_MODULE, .module = {name, {0}, {bytes.items, bytes.count}}});
        recording_write(
            &unrun->writer,
            &(struct record){RECORD_COUNTING,
                             .counting = {++unrun->modules, {left_out.items, left_out.count}}});
        note_functions(unrun, &dictionary);
    }
    unrun->has_dictionary |= bytes.count > 0;
    unrun->has_code |= has_code(elf);
    dictionary_free(&dictionary);
    array_free(&bytes);
    array_free(&left_out);
    return is_whole || FAIL(failure, "%s: %s", name, failure->message);
}

/* libelf takes what is cut off a file for absent.  */
static bool is_whole_elf(Elf *elf)
{
    GElf_Ehdr header;
    size_t sections = 0;

    return gelf_getehdr(elf, &header) && elf_getshdrnum(elf, &sections) == 0 &&
           (sections || !header.e_shoff);
}

static bool write_modules(struct unrun *unrun, int descriptor, const char *path,
                          struct failure *failure)
{
    Elf *file = elf_begin(descriptor, ELF_C_READ, NULL);
    const bool is_archive = elf_kind(file) == ELF_K_AR;
    Elf_Cmd command = ELF_C_READ;
    bool is_whole = file || FAIL(failure, "%s: %s", path, elf_errmsg(-1));

    /* A file that is no archive is its own only member.  */
    for (Elf *member; is_whole && (member = elf_begin(descriptor, command, file));) {
        const Elf_Arhdr *header = is_archive ? elf_getarhdr(member) : NULL;
        char *name = memory_format(header ? "%s(%s)" : "%s", path, header ? header->ar_name : "");

        if (!is_archive || elf_kind(member) == ELF_K_ELF)
            is_whole = is_whole_elf(member) ? write_module(unrun, member, name, failure)
                                            : FAIL(failure, "%s: it is cut short or damaged", name);
        command = elf_next(member);
        elf_end(member);
        free(name);
    }
    elf_end(file);
    return is_whole;
}

static bool load_file(struct unrun *unrun, int descriptor, const char *path,
                      struct failure *failure)
{
    const char *directory = profile_metadata_value(unrun->profile, "directory");
    FILE *recording = fdopen(memfd_create("unrun", MFD_CLOEXEC), "w+b");

    if (!recording)
        return FAIL(failure, "%s: %s", path, strerror(errno));
    unrun->modules = 0;
    unrun->has_dictionary = unrun->has_code = false;
    recording_begin(&unrun->writer, recording);
    if (directory) /* For the units that do not know their own.  */
        recording_write(&unrun->writer,
                        &(struct record){RECORD_METADATA, .metadata = {"directory", directory}});

    bool is_whole = write_modules(unrun, descriptor, path, failure);
    recording_write(&unrun->writer,
                    &(struct record){RECORD_SUMMARY, .summary.status = STATUS_UNKNOWN});
    is_whole = recording_end(&unrun->writer, failure) && is_whole;
    rewind(recording);
    is_whole = is_whole && profile_load_modules_from(unrun->profile, recording, path, failure);
    fclose(recording);
    if (is_whole && unrun->has_code && !unrun->has_dictionary)
        profile_add_notice(unrun->profile,
                           "%s adds nothing: it was compiled without the plugin, or with -flto "
                           "and not linked",
                           path);
    return is_whole;
}

bool profile_load_unrun_code(struct profile *profile, const string_array *paths,
                             struct failure *failure)
{
    struct unrun unrun = {.profile = profile};
    bool is_whole = true;

    elf_version(EV_CURRENT);
    for (size_t i = 0; paths->count && i < profile->modules.count; i++)
        note_functions(&unrun, &profile->modules.items[i]->dictionary);
    for (size_t i = 0; is_whole && i < paths->count; i++) {
        const char *path = paths->items[i];
        const int descriptor = open(path, O_RDONLY | O_CLOEXEC);

        is_whole =
            descriptor < 0 ? FAIL(failure, "%s: %s", path, strerror(errno))
            : file_starts_with(path, THIN_ARCHIVE)
                ? FAIL(failure, "%s is a thin archive; name its objects, which 'ar t' lists", path)
                : load_file(&unrun, descriptor, path, failure);
        if (descriptor >= 0)
            close(descriptor);
    }
    table_free(&unrun.known);
    return is_whole;
}
