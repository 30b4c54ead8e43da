# Prints the models' table and their targets, and writes the file "curves" for plot-errors.
# Each line has a case of kernels.c, then its measured, predicted, simulated and explained figures.
BEGIN {
    FS = "\t"
    printf "\n%-28s %24s %18s %22s\n", "", "ns a step", "error in time", "error in misses"
    printf "%-28s %12s %11s %7s %10s %8s %6s %6s  %s\n", "case", "measured", "predicted", "points",
        "equations", "L1", "L2", "L3", "explain; with --memory"
}

function magnitude(number) {
    return number < 0 ? -number : number
}

# Adds an error to a list, which it keeps in order, and returns it as text.
function judge(list, predicted, actual,    error, i) {
    error = 100 * (predicted / actual - 1)
    for (i = ++counts[list]; i > 1 && errors[list, i - 1] > magnitude(error); i--)
        errors[list, i] = errors[list, i - 1]
    errors[list, i] = magnitude(error)
    return magnitude(error) < 0.5 ? "0%" : sprintf("%+.0f%%", error)
}

function median(list) {
    return (errors[list, int((counts[list] + 1) / 2)] + errors[list, int(counts[list] / 2) + 1]) / 2
}

function worst(list) {
    return errors[list, counts[list]]
}

function target(title, figure, most) {
    printf "%-44s %5.1f%%  target %d%%: %s\n", title, figure, most, (figure <= most ? "met" : "MISSED")
}

function is_right(verdict, wanted) {
    return wanted ~ /^!/ ? verdict != substr(wanted, 2) && verdict != "" : verdict == wanted
}

function title() {
    if ($1 == "scan")
        return sprintf("scan, %d KiB by %d B", $2, $3)
    if ($1 == "partition")
        return sprintf("partition into %d", $3)
    return $2 ? sprintf("%s, %d KiB", $1, $2) : sprintf("%s %d%%", $1 == "sorted" ? "sorted, select" : $1, $3)
}

{
    split($7, measured, " ")
    shared += measured[2] == 0
    is_predicted = split($8, predicted, " ") > 1
    is_simulated = split($9, simulated, " ") > 1
    printf "%-28s %12.2f %11s %7s %10s  ", title(), measured[1] / $5,
        is_predicted ? sprintf("%.2f", predicted[1] / $5) : "",
        is_predicted ? judge($1 == "select" ? "selection" : "time", predicted[1], measured[1]) : "",
        is_predicted ? judge($1 == "select" ? "selection's equations" : "equations", predicted[2], measured[1]) : ""
    for (level = 1; level <= 3; level++)
        printf " %6s", is_simulated ? judge("misses", predicted[level + 2], simulated[level]) : ""
    for (i = 1; $4 != "-" && i <= 2; i++) {
        verdict = split($10, verdicts, " ") < i ? "" : verdicts[i]
        right += is_right(verdict, $4)
        asked++
        printf "%s%s%s", i == 1 ? "  " : "; ", verdict, is_right(verdict, $4) ? "" : " (WRONG)"
    }
    print ""
    if (is_predicted && !($1 == "scan" && $2 < 100000))
        print $1, ($1 ~ /scan|partition|select/ ? $3 : $2 * 1024), measured[1] / $5, predicted[1] / $5 >"curves"
}

END {
    print ""
    if (shared)
        printf "%d cases never had the core to themselves, and their times are of a shared one.\n", shared
    if (counts["misses"])
        target("misses against cachegrind, median", median("misses"), 10)
    else
        print "misses against cachegrind: skipped, for want of valgrind"
    target("time, median", median("time"), 15)
    target("time, worst", worst("time"), 35)
    target("the selection's curve, worst point", worst("selection"), 10)
    printf "%-44s %5.1f%%, and %.0f%% at worst\n", "time by the equations alone, median",
        median("equations"), worst("equations")
    printf "%-44s %d of %d: %s\n", "bottlenecks named rightly", right, asked, right == asked ? "met" : "MISSED"
}
