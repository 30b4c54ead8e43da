# Turns the benchmark's results.txt into tables. Its lines are:
#
#   note TEXT...                      skipped TEXT...
#   program NAME                      build NAME BASELINE         variant NAME BASELINE
#   text|own-text|dictionary PROGRAM BUILD BYTES                  compile PROGRAM BUILD SECONDS
#   instructions PROGRAM VARIANT COUNT                            increments PROGRAM BUILD PER-HUNDRED
#   time PROGRAM VARIANT LAYOUT WORKLOAD-SECONDS WHOLE-COMMAND-MICROSECONDS
#
# Noise only ever adds time, so the fastest round stands for a layout. A layout's luck goes both
# ways, so the layouts' ratios are averaged.

$1 == "note" { print substr($0, length($1) + 2) }
$1 == "skipped" { skipped[++skipped_count] = substr($0, length($1) + 2) }
$1 == "program" { programs[++program_count] = $2 }
$1 == "build" { builds[++build_count] = $2; build_baseline[$2] = $3 }
$1 == "variant" { variants[++variant_count] = $2; variant_baseline[$2] = $3 }
$1 ~ /^(text|own-text|dictionary|compile|instructions|increments)$/ { figure[$1, $2, $3] = $4 }

$1 == "time" {
    keep_least(fastest, $2 SUBSEP $3 SUBSEP $4, $5)
    keep_least(fixed_cost, $2 SUBSEP $3, $6 / 1000 - $5 * 1000)
    if ($4 >= layout_count)
        layout_count = $4 + 1
}

function keep_least(table, key, value) {
    if (!(key in table) || value + 0 < table[key])
        table[key] = value + 0
}

function format_ratio(ratio) {
    return sprintf(ratio < 10 ? "%.3f" : "%.1f", ratio)
}

# Returns the geometric mean of the layouts' ratios, or 0 if there are none. Sets `spread` to its
# standard error, or to "" if there is only one.
function time_ratio(program, variant,    baseline, layout, value, count, sum, squares, mean) {
    baseline = variant_baseline[variant]
    for (layout = 0; layout < layout_count; layout++) {
        if (!((program, variant, layout) in fastest))
            continue
        value = log(fastest[program, variant, layout] / fastest[program, baseline, layout])
        count++
        sum += value
        squares += value * value
    }
    if (count == 0)
        return 0
    mean = sum / count
    value = squares - count * mean * mean
    if (count > 1)
        spread = exp(mean) * sqrt((value > 0 ? value : 0) / (count - 1) / count)
    return exp(mean)
}

function quotient(dividend, divisor) {
    return divisor > 0 ? dividend / divisor : 0
}

# Returns one cell of the table KIND, or 0 if it was not measured.
function ratio_of(kind, program, row,    baseline) {
    spread = ""
    if (kind == "time")
        return time_ratio(program, row)
    if (kind == "increments")
        return figure[kind, program, row]
    if (kind == "dictionary")
        return quotient(figure[kind, program, row], figure["text", program, row])
    baseline = kind == "instructions" ? variant_baseline[row] : build_baseline[row]
    return quotient(figure[kind, program, row], figure[kind, program, baseline])
}

function print_heading(title, has_means,    i, line) {
    line = sprintf("%-16s", "")
    for (i = 1; i <= program_count; i++)
        line = line sprintf(" %14s", programs[i])
    printf "\n%s\n%s%s\n", title, line, !has_means ? "" : sprintf(" %8s %8s", "whole", "small")
}

# Each class but the last has a geometric mean. Threads would flatter it, since gcov's counters are shared,
# and the query engine measures tags.
function class_of(program) {
    return program ~ /^(sqlite|lua|leveldb|duktape)$/ ? "whole" : program ~ /^(threads|query-engine)$/ ? "other" : "small"
}

function mean_of(logarithms, count) {
    return sprintf(" %8s", count ? format_ratio(exp(logarithms / count)) : "-")
}

# Returns a line of the table KIND, or "" if nothing in it was measured.
function ratio_line(kind, row,    i, ratio, cell, line, count, sum, is_measured) {
    line = sprintf("%-16s", row)
    for (i = 1; i <= program_count; i++) {
        ratio = ratio_of(kind, programs[i], row)
        cell = "-"
        if (ratio > 0) {
            cell = format_ratio(ratio)
            if (spread != "")
                cell = cell sprintf(ratio < 10 ? " +-%.3f" : " +-%.1f", spread)
            is_measured = 1
            count[class_of(programs[i])]++
            sum[class_of(programs[i])] += log(ratio)
        }
        line = line sprintf(" %14s", cell)
    }
    return is_measured ? line mean_of(sum["whole"], count["whole"]) mean_of(sum["small"], count["small"]) : ""
}

function print_ratios(kind, title, rows, row_count, baselines,    i, line, started) {
    for (i = 1; i <= row_count; i++) {
        if (baselines[rows[i]] == rows[i] || (line = ratio_line(kind, rows[i])) == "")
            continue
        if (!started++)
            print_heading(title, 1)
        print line
    }
}

function print_fixed_costs(    i, j, key, line) {
    print_heading("Fixed cost in ms: the whole command less the workload, set-up included", 0)
    for (i = 1; i <= variant_count; i++) {
        line = sprintf("%-16s", variants[i])
        for (j = 1; j <= program_count; j++) {
            key = programs[j] SUBSEP variants[i]
            line = line sprintf(" %14s", key in fixed_cost ? sprintf("%.1f", fixed_cost[key]) : "-")
        }
        print line
    }
}

# Each speed-up is the geometric mean, less one.
function print_feedback_share(    i, ours, theirs, count) {
    for (i = 1; i <= program_count; i++) {
        if (time_ratio(programs[i], "feedback") && time_ratio(programs[i], "profile-use")) {
            ours -= log(time_ratio(programs[i], "feedback"))
            theirs -= log(time_ratio(programs[i], "profile-use"))
            count++
        }
    }
    if (count && theirs > 0)
        printf "\nfeedback has %.0f%% of the speed-up of profile-use\n",
               100 * (exp(ours / count) - 1) / (exp(theirs / count) - 1)
}

END {
    print "Ratios are to each row's baseline in variants.sh, which is mostly the same compiler's plain build."
    print_ratios("time", "Time of the workload, +- the standard error over layouts",
                 variants, variant_count, variant_baseline)
    print_feedback_share()
    print_fixed_costs()
    print_ratios("instructions", "Instructions executed in the workload",
                 variants, variant_count, variant_baseline)
    print_ratios("increments", "Increments for each 100 instructions", builds, build_count, build_baseline)
    print_ratios("text", "Size of .text", builds, build_count, build_baseline)
    print_ratios("own-text", "The same, less the stub", builds, build_count, build_baseline)
    print_ratios("dictionary", "Size of the dictionary, lines, inlining and points aside, over its .text",
                 builds, build_count, build_baseline)
    print_ratios("compile", "Processor time to compile", builds, build_count, build_baseline)
    for (i = 1; i <= skipped_count; i++)
        printf "%sskipped %s\n", i == 1 ? "\n" : "", skipped[i]
}
