#include "lib/isa/instruction.h"

#include <string.h>
#include <sys/utsname.h>

const struct isa *isa_find(const char *machine)
{
    static const struct isa *const known[] = {&isa_aarch64, &isa_ppc64le, &isa_s390x, &isa_x86_64,
                                              NULL};
    const struct isa *const *isa = known;
    struct utsname system;

    if (!machine) {
        uname(&system);
        machine = system.machine;
    }
    while (*isa && strcmp((*isa)->machine, machine) != 0)
        isa++;
    return *isa;
}
