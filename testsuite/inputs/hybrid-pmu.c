/* Preloaded into tagprof, this stands in for a processor with Skylake cores at even numbers and
   Goldmont cores at odd ones, and a kernel older than 6.0.  Every event that it has is a page
   fault. Use it with LIBPFM_FORCE_PMU=skl and LIBPFM_ENCODE_INACTIVE=1.  */
#include <dlfcn.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdarg.h>
#include <stdbool.h>

/* From Intel's event tables.  */
enum {
    SKYLAKE_SMC_CLEARS = 0x04c3,
    GOLDMONT_SMC_CLEARS = 0x01c3,
    SKYLAKE_L3_MISSES = 0x20d1,
};

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
    __typeof__(pfm_get_pmu_info) *real = dlsym(RTLD_NEXT, "pfm_get_pmu_info");

    if (pmu != PFM_PMU_INTEL_GLM)
        return real(pmu, output);
    *output = (pfm_pmu_info_t){.name = "glm", .type = PFM_PMU_TYPE_CORE, .is_present = true};
    return PFM_SUCCESS;
}

static bool has_event(const struct perf_event_attr *attributes, int cpu)
{
    const uint64_t code = attributes->config & 0xffff;

    if (attributes->type == PERF_TYPE_HARDWARE)
        return true;
    return cpu % 2 == 1 ? code == GOLDMONT_SMC_CLEARS
                        : code == SKYLAKE_SMC_CLEARS || code == SKYLAKE_L3_MISSES;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.  */
long syscall(long number, ...)
{
    __typeof__(syscall) *real = dlsym(RTLD_NEXT, "syscall");
    struct perf_event_attr attributes;
    long given[6];
    va_list arguments;

    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        given[i] = va_arg(arguments, long);
    va_end(arguments);

    if (number == SYS_perf_event_open) {
        attributes = *(const struct perf_event_attr *)given[0];
        given[0] = (long)&attributes;
        if (attributes.read_format > PERF_FORMAT_GROUP) {
            errno = EINVAL;
            return -1;
        }
        if (attributes.type != PERF_TYPE_SOFTWARE) {
            if (!has_event(&attributes, (int)given[2])) {
                errno = ENOENT;
                return -1;
            }
            attributes.type = PERF_TYPE_SOFTWARE;
            attributes.config = PERF_COUNT_SW_PAGE_FAULTS;
        }
    }
    return real(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}
