#include "runtime/recorder/write/metadata.h"

#include "runtime/recorder/kernel/proc.h"

#include <string.h>
#include <sys/utsname.h>
#include <time.h>

static const char *mpi_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                            "SLURM_PROCID"};

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (getenv(variables[i]))
            return getenv(variables[i]);
    return NULL;
}

static void append(byte_array *text, const char *part)
{
    put_bytes(text, part, strlen(part));
}

char *expand_output_name(const char *pattern, pid_t pid, struct failure *failure)
{
    static const char letters[] = "phr%";
    struct utsname system;
    char number[16];
    byte_array name = {0};

    uname(&system);
    snprintf(number, sizeof number, "%d", (int)pid);

    const char *const values[] = {number, system.nodename, mpi_rank() ? mpi_rank() : "0", "%"};
    for (const char *c = pattern; *c; c++) {
        if (*c != '%') {
            put_bytes(&name, c, 1);
            continue;
        }
        const char *letter = *++c ? strchr(letters, *c) : NULL;
        if (!letter) {
            failure_set(failure, "in the output name '%s', %% must be followed by p, h, r or %%",
                        pattern);
            array_free(&name);
            return NULL;
        }
        append(&name, values[letter - letters]);
    }
    put_string(&name, "");
    return (char *)name.items;
}

/* As one would type it to a shell.  */
static char *quote_command(char *const *command)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    byte_array text = {0};

    for (char *const *word = command; *word; word++) {
        const char *quote = **word && (*word)[strspn(*word, plain)] == '\0' ? "" : "'";
        append(&text, word == command ? "" : " ");
        append(&text, quote);
        for (const char *c = *word; *c; c++)
            append(&text, *c == '\'' ? "'\\''" : (char[]){*c, '\0'});
        append(&text, quote);
    }
    put_string(&text, "");
    return (char *)text.items;
}

void write_metadata(struct output *output, char *const *command, pid_t pid)
{
    struct utsname system;
    char date[32];
    time_t now = time(NULL);
    char *typed = quote_command(command);
    char *folder = proc_link(pid, "cwd");
    char *processor = proc_field("/proc/cpuinfo", "model name");

    uname(&system);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));

    const struct metadata_record entries[] = {
        {"command", typed},         {"directory", folder}, {"date", date},
        {"host", system.nodename},  {"cpu", processor},    {"architecture", system.machine},
        {"kernel", system.release}, {"rank", mpi_rank()},  {"tagprof", PACKAGE_VERSION},
    };
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (entries[i].value)
            output_write(output, (struct record){RECORD_METADATA, .metadata = entries[i]});
    free(typed);
    free(folder);
    free(processor);
}

void write_process_metadata(struct output *output, pid_t pid)
{
    byte_array text = proc_arguments(pid);
    ARRAY(char *) command = {0};

    for (size_t at = 0; at < text.count; at += strlen((char *)text.items + at) + 1)
        array_push(&command, (char *)text.items + at);
    array_push(&command, NULL);
    write_metadata(output, command.items, pid);
    array_free(&command);
    array_free(&text);
}
