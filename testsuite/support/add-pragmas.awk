# Puts pragmas at random in a program of csmith's. Give it `-v seed=N`, and `-v levels=N` for other than 5.

function any_tag(level) {
    return "(" level ", \"" int(rand() * 20) "\")"
}

function any_level() {
    return "level" int(rand() * (levels ? levels : 5))
}

BEGIN { srand(seed) }

/^ *}$/ && depth && (level = open[depth--]) { print "#pragma tagprof end(" level ")" }

(/^static .* func_[0-9]+\(.*\)$/ || (depth && /^ *(for |if |return |\(.*;$)/)) && rand() < 0.3 {
    print "#pragma tagprof tag" any_tag(any_level())
}

{ print }

/^ *{ \/\* block id/ && (open[++depth] = rand() < 0.3 ? any_level() : "") {
    print "#pragma tagprof begin" any_tag(open[depth])
}
