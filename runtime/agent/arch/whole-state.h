/* For the machine.c of a back end whose hooks are all alike.  Each saves the REGISTERS, with the
   second value from its caller's frame in place of the program counter, and calls one of these or
   agent_hook.  It then restores the registers, with any change to the result or the tags.  */
#ifndef TAGPROF_AGENT_ARCH_WHOLE_STATE_H
#define TAGPROF_AGENT_ARCH_WHOLE_STATE_H

#include "runtime/agent/agent.h"

struct whole_site {
    struct site_state state;
    const uint64_t *registers;
};

static __attribute__((used)) void on_timer(const uint64_t *registers, uint64_t word)
{
    time_site((uint32_t)word, registers[MACHINE_SP]);
}

static __attribute__((used)) void on_probe(const uint64_t *registers, uint64_t word)
{
    count_value((uint32_t)word, registers[MACHINE_PC]);
}

/* The hook will return to BACK.  */
static __attribute__((used)) void on_settle(uint64_t *registers, uint64_t word, uintptr_t back)
{
    struct whole_site site = {{registers[MACHINE_TAGS], back + HOOK_EPILOGUE, registers[MACHINE_SP],
                               registers[MACHINE_FP], registers[MACHINE_LINK]},
                              registers};

    settle((uint32_t)word, &site.state);
    registers[MACHINE_TAGS] = site.state.tags;
}

void machine_site_registers(const struct site_state *site, uint64_t *registers)
{
    copy_bytes(registers, ((const struct whole_site *)site)->registers,
               MACHINE_REGISTERS * sizeof *registers);
    registers[MACHINE_PC] = site->pc;
    registers[MACHINE_TAGS] = 0; /* Those of its callers are wanted.  */
}

#endif
