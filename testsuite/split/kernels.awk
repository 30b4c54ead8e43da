# Reads an annotation header, and writes a line of kernels.c for each function of each annotation.
function value_of(name, type) {
    if (type ~ /^(ArraySplit|StridedSplit|MatrixSplit|ReduceSplit|Whole)/)
        return "block(" blocks++ ")"
    if (name == "order")
        return condition ~ /ColMajor/ ? "CblasColMajor" : "CblasRowMajor"
    if (name == "trans")
        return condition ~ /NoTrans/ ? "CblasNoTrans" : "CblasTrans"
    if (name ~ /^inc/)
        return condition ~ name " == 1" ? 1 : "stride"
    if (name == "lda")
        return "SHORT_SIDE + 3"
    if (name == "m" || name == "n")
        return type == "_" ? "SHORT_SIDE" : "LENGTH"
    return condition ~ name " == 0" ? 0 : name == "j" ? 0.25 : 1.7
}

function write_cases(text,    operands, count, targets, arguments, i, part) {
    split(text, part, / for /)
    condition = part[1] ~ / if \(/ ? substr(part[1], index(part[1], " if (")) : ""
    blocks = 0
    text = part[1]
    gsub(/mut |^[^(]*\(/, "", text)
    sub(/\) +(->|if) .*|\) *$/, "", text)
    while (gsub(/\([^()]*\)/, "", text))
        continue
    count = split(text, operands, / *, */)
    for (i = 1; i <= count; i++)
        arguments = arguments (i > 1 ? ", " : "") \
            value_of(substr(operands[i], 1, index(operands[i], ":") - 1), substr(operands[i], index(operands[i], ":") + 2))
    gsub(/TAGPROF_VOLK_\(/, "volk_", part[2])
    count = split(part[2], targets, /[ ,)]+/)
    for (i = 1; i <= count; i++)
        if (targets[i])
            print "CASE(" (part[1] ~ /ReduceSplit/) ", " targets[i] ", " arguments ")"
}

/^#pragma tagprof splittable/ || joined {
    joined = joined $0
    if (!sub(/\\$/, "", joined)) {
        write_cases(joined)
        joined = ""
    }
}
