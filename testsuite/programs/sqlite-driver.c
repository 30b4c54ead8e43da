/* Runs SQLite's own benchmark, speedtest1, on a database in memory. */

#include "workload.h"

#include <string.h>
#include <unistd.h>

/* Its main function, as workloads.sh renames it. */
int speedtest(int argc, char **argv);

int main(int argc, char **argv)
{
    char *arguments[] = {argv[0], "--memdb", "--verify", "--size", argv[argc - 1], NULL};
    FILE *log = tmpfile();
    const int out = dup(STDOUT_FILENO);
    uint64_t checksum = (uint64_t)workload_amount(argc, argv);
    char line[256];

    /* It prints times, and a hash of its results. */
    if (!log || dup2(fileno(log), STDOUT_FILENO) < 0)
        workload_fail("cannot keep the output");

    const double start = workload_clock();
    if (speedtest(sizeof arguments / sizeof *arguments - 1, arguments) != 0)
        workload_fail("speedtest1 has failed");
    fflush(stdout);
    dup2(out, STDOUT_FILENO);
    if (fseek(log, 0, SEEK_SET) != 0)
        workload_fail("cannot read the output");
    while (fgets(line, sizeof line, log))
        for (const char *c = strstr(line, "Verification Hash"); c && *c; c++)
            checksum = workload_mix(checksum, (unsigned char)*c);
    workload_report(start, checksum);
    return fclose(log);
}
