/* Tries each thing that tagprof needs, rather than reason about whether it would work.  */
#include "tools/tools.h"

#include "lib/import/recording/load.h"
#include "lib/output/grid.h"
#include "runtime/recorder/sample/events.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct syntax syntax = {
    "doctor",
    ":h",
    (const struct option[]){{"help", no_argument, NULL, 'h'}, {0}},
    "Usage: tagprof doctor\n"
    "Check what works on this machine, and say how to cure what does not.\n"
    "The compiler is $CC, or else gcc. The status is 1 if programs cannot be profiled at all.\n",
};

struct patient {
    char *folder;
    char *plugin;
    struct failure advice;
};

/* Runs a shell COMMAND in the folder, with the plugin as $1 and this program as $2.  The first line
   that it prints becomes the advice.  */
static bool succeeds(struct patient *patient, const char *command)
{
    char *self = realpath("/proc/self/exe", NULL);
    int ends[2];
    int status = -1;

    fflush(stdout);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(&patient->advice, "%s", strerror(errno));

    const pid_t child = fork();
    if (child == 0) {
        if (chdir(patient->folder) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0 &&
            dup2(ends[1], STDERR_FILENO) >= 0)
            execl("/bin/sh", "sh", "-c", command, "sh", patient->plugin, self, NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);

    FILE *said = fdopen(ends[0], "r");
    char *line = patient->advice.message;
    line[fgets(line, sizeof patient->advice.message, said) ? strcspn(line, "\n") : 0] = '\0';
    while (getc(said) != EOF)
        continue;
    fclose(said);
    free(self);
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool has_plugin(struct patient *patient)
{
    patient->plugin = find_plugin(&patient->advice);
    return patient->plugin;
}

static bool compiles(struct patient *patient)
{
    return succeeds(patient, "echo 'int main(void) { return 0; }' >try.c && "
                             "${CC:-gcc} -fplugin=\"$1\" try.c -o try");
}

static bool counts(struct patient *patient)
{
    char *path = memory_format("%s/try.data", patient->folder);
    struct profile profile;

    profile_init(&profile, (struct loading){0});

    bool is_exact = succeeds(patient, "\"$2\" record --no-samples -o try.data -- ./try") &&
                    profile_load_recording(&profile, path, &patient->advice) &&
                    profile.run.counts == QUALITY_EXACT;

    profile_free(&profile);
    free(path);
    return is_exact;
}

static bool is_found_by_name(struct patient *patient)
{
    return succeeds(patient, "${CC:-gcc} -fplugin=tagprof.so -c try.c") ||
           FAIL(&patient->advice, "write -fplugin=\"$(tagprof --print-plugin)\", or install into a "
                                  "prefix that ldconfig searches");
}

static bool can_sample(struct patient *patient, const char *name, const char *otherwise)
{
    struct event event;

    return (event_encode(name, USUAL_FREQUENCY, &event, &patient->advice) &&
            event_is_available(&event, &patient->advice)) ||
           FAIL(&patient->advice, "%s; %s", patient->advice.message, otherwise);
}

static bool samples(struct patient *patient)
{
    return can_sample(patient, "cpu-clock", "until then a slower timer samples");
}

static bool samples_kernel(struct patient *patient)
{
    return can_sample(patient, "cpu-clock:k", "until then time in system calls goes unseen");
}

static bool has_pmu(struct patient *patient)
{
    return can_sample(patient, "cycles", "time and counts do not need them");
}

static bool can_trace(struct patient *patient)
{
    const pid_t child = fork();

    if (child == 0)
        _exit(pause());

    const bool is_traced = ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
    if (child > 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
    return is_traced ||
           FAIL(&patient->advice, "ptrace is denied, so threads that run at a switch or an exit "
                                  "make counts approximate; in a container, add SYS_PTRACE");
}

/* The process is the recorder's sibling, as a server would be.  */
static bool can_attach(struct patient *patient)
{
    return succeeds(patient, "echo 'int pause(void); int main(void) { return pause(); }' >wait.c; "
                             "${CC:-gcc} -fplugin=\"$1\" wait.c -o wait || exit; "
                             "./wait >/dev/null 2>&1 & sleep 0.1; "
                             "\"$2\" record --no-samples -o wait.data -p $! --duration 0.01; "
                             "status=$?; kill $!; exit $status");
}

static const struct check {
    const char *what;
    bool (*passes)(struct patient *);
    bool is_vital;
} checks[] = {
    {"the plugin is installed", has_plugin, true},
    {"the compiler loads it", compiles, true},
    {"counts are exact", counts, true},
    {"-fplugin=tagprof.so works as written", is_found_by_name, false},
    {"perf_event_open samples", samples, false},
    {"the kernel can be sampled", samples_kernel, false},
    {"there are hardware counters", has_pmu, false},
    {"threads can be stopped", can_trace, false},
    {"running processes can be attached to", can_attach, false},
};

int doctor_main(int count, char **arguments)
{
    struct patient patient = {.folder =
                                  memory_format("%s/tagprof-doctor.XXXXXX",
                                                getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp")};
    bool is_usable = true;

    if (next_option(count, arguments, &syntax) != -1 || optind < count)
        usage_error(syntax.command, "it takes no arguments");
    if (!mkdtemp(patient.folder)) {
        complain("cannot create %s: %s", patient.folder, strerror(errno));
        free(patient.folder);
        return EXIT_FAILURE;
    }
    for (const struct check *check = checks; check < checks + COUNT_OF(checks) && is_usable;
         check++) {
        const bool passes = check->passes(&patient);
        print_line(stdout, wants_colour(stdout),
                   passes            ? STYLE_PLAIN
                   : check->is_vital ? STYLE_HOT
                                     : STYLE_WARM,
                   "%s %s%s%s", passes ? "yes" : "no ", check->what, passes ? "" : ": ",
                   passes ? "" : patient.advice.message);
        is_usable = passes || !check->is_vital;
    }
    succeeds(&patient, "rm -f try try.* wait wait.*");
    rmdir(patient.folder);
    free(patient.folder);
    free(patient.plugin);
    return is_usable && finish_output(stdout, "standard output") ? EXIT_SUCCESS : EXIT_FAILURE;
}
