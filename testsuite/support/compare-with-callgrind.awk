# The comparison that compare-with-callgrind describes.

function number(hex,    value, i) {
    for (i = 1; i <= length(hex); i++)
        value = value * 16 + index("0123456789abcdef", substr(hex, i, 1)) - 1
    return value
}

function differ(what) {
    if (++differences <= 20)
        printf "%s in %s: %s:%s\n", address, symbol, what, instruction
}

part == "callgrind" {
    if (/^ob=/)
        in_program = substr($0, 4) == program
    # The line after a call gives the callee's cost.
    if (/^0x/ && in_program && !after_call)
        simulated[substr($1, 3)] += $2
    after_call = /^calls=/
}

part == "ranges" {
    range_end[$1] = number($2)
    range_kind[$1] = $3
    range_count[$1] = $4
}

part == "code" && /^[0-9a-f]+ <.*>:$/ {
    symbol = $2
    start = number($1)
}

part == "code" && /file format elf64-powerpc/ {
    is_power = 1
}

part == "code" && /^ *[0-9a-f]+:\t/ {
    address = substr($1, 1, length($1) - 1)
    instruction = substr($0, index($0, "\t"))
    theirs = simulated[address] + 0
    if (address in range_end) {
        end = range_end[address]
        kind = range_kind[address]
        ours = kind == "gap" ? 0 : range_count[address] + 0
    } else if (after_jump && instruction ~ /\tnop$/) {
        # The linker's or the assembler's filler, which a range includes and the report's total must not.
        ours = 0
    }
    after_jump = instruction ~ (is_power ? "\tb " : "\tjmp ")

    if (number(address) >= end) {
        # The start-up files and the linker's code were not compiled here.  On POWER, a function
        # starts with two instructions for callers from other modules.
        if (theirs && !(is_power && number(address) - start < 8) && symbol !~ /^<(_start|_init|_fini|frame_dummy|(de)?register_tm_clones)>/ &&
            symbol !~ /^<(__do_global_dtors_aux|call_weak_fn|__wrap_main|__aarch64_.*|init_have_lse_atomics|__tagprof_[0-9].*|.*@plt.*|\.plt.*|atexit|.*plt_call.*|.*long_branch.*|__glink.*|_(save|rest)[fgv]p?r.*)>/)
            differ("ran " theirs " times outside the dictionary")
    } else if (kind != "tagprof") {
        # callgrind counts each repetition of a string instruction, and Z repeats those by a jump.
        if (instruction ~ /\t(rep|mvcle|clcle|mvst|clst|srst|jo\t)/ ? theirs < ours || (theirs > 0) != (ours > 0) : theirs != ours)
            differ("tagprof counted " ours ", callgrind " theirs)
        compared += ours > 0
        sum += ours
    }
}

END {
    if (sum != total)
        printf "the report has %.0f instructions, and the ranges %.0f\n", total, sum
    printf "%d addresses ran, %.0f instructions, %d differences\n", compared, sum, differences
    exit differences || sum != total || !compared
}
