# shellcheck shell=bash
# The tables of what the benchmark compares. To add a comparison, add a row.

# build NAME COMPILER BASELINE [FLAG]...
#
# A way to compile and link the programs. COMPILER is gcc or clang. Sizes and compile times are
# given against the build BASELINE. @plugin stands for the plugin's path, and @programs for ../programs.
build plain         gcc   plain
build tagprof       gcc   plain -fplugin=@plugin
build tagprof-lean  gcc   plain -fplugin=@plugin -fplugin-arg-tagprof-sites=lean
build tags-only     gcc   plain -fplugin=@plugin -fplugin-arg-tagprof-counters=none
build untimed-tags  gcc   plain -fplugin=@plugin -fplugin-arg-tagprof-counters=none -fplugin-arg-tagprof-timers=none
build source        gcc   plain -fplugin=@plugin -fplugin-arg-tagprof-counters=source
build values        gcc   plain -fplugin=@plugin -fplugin-arg-tagprof-values
build opcodes       gcc   plain -fplugin=@plugin -fplugin-arg-tagprof-tags=@programs/duktape.tags
build gcov-single   gcc   plain -fprofile-arcs -fprofile-update=single
build gcov-atomic   gcc   plain -fprofile-arcs -fprofile-update=atomic
build clang         clang clang
build clang-profile clang clang -fprofile-generate
build profile-use   gcc   plain -fprofile-use=@training -fprofile-correction -Wno-missing-profile
build feedback      gcc   plain -fplugin=@plugin -fplugin-arg-tagprof-use=@training -fplugin-arg-tagprof-counters=none
build feedback+sites gcc  plain -fplugin=@plugin -fplugin-arg-tagprof-use=@training
build weighted      gcc   plain -fplugin=@plugin -fplugin-arg-tagprof-weights=@training

# training BUILD [FLAG]...
#
# How a program is built for the short run that makes @training: with the plugin, that is the
# feedback of a recording.
training profile-use    -fprofile-generate=@training
training weighted       -fplugin=@plugin
training feedback       -fplugin=@plugin
training feedback+sites -fplugin=@plugin

# variant NAME BUILD BASELINE LENGTH PROGRAMS [COMMAND]...
#
# A way to run a build, timed against the variant BASELINE, which comes earlier in this table.
# LENGTH is "full", "short" (a tenth of the work, for slow variants) or "once" (a single short
# run). A variant does as much work as its baseline. PROGRAMS is a shell pattern, or "small"
# for those that are quick to build. COMMAND goes
# before the program's own command line, with @tagprof for the tool, @bench for this folder
# and @output for a scratch file.
variant plain           plain         plain       full  '*'
variant plain-short     plain         plain-short short small
variant clang           clang         clang       full  small
variant tagprof-off     tagprof       plain       full  '*'
variant tagprof-on      tagprof       plain       full  '*' @tagprof record --no-samples -o @output --
variant tagprof-sampled tagprof       plain       full  '*' @tagprof record -o @output --
variant no-stacks       tagprof       plain       full  small @tagprof record --no-stacks -o @output --
variant stacks          tagprof       no-stacks   full  small @tagprof record -o @output --
variant no-tag-counts   tagprof       plain       full  query-engine @tagprof record --no-samples --no-tag-counts -o @output --
variant tag-counts      tagprof       no-tag-counts full query-engine @tagprof record --no-samples -o @output --
variant opcodes-off     opcodes       plain       full  duktape
variant opcodes-together opcodes      plain       full  duktape @tagprof record --no-samples --no-tag-counts -o @output --
variant opcodes-apart   opcodes       opcodes-together full duktape @tagprof record --no-samples -o @output --
variant heap            tagprof       plain       full  '@(json|duktape)' @tagprof record --heap -o @output --
variant heaptrack       plain         plain       full  '@(json|duktape)' @bench/heaptrack @output
variant weighted-off    weighted      plain       full  '[!q]*'
variant weighted-on     weighted      plain       full  '[!q]*' @tagprof record --no-samples -o @output --
variant lean-off        tagprof-lean  plain       full  '*'
variant lean-on         tagprof-lean  plain       full  '*' @tagprof record --no-samples -o @output --
variant tags-only       tags-only     plain       full  query-engine
variant untimed-tags    untimed-tags  plain       full  query-engine
variant source-off      source        plain       full  small
variant source-on       source        plain       full  small @tagprof record --no-samples -o @output --
variant values-on       values        plain       full  small @tagprof record --no-samples -o @output --
variant gcov-single     gcov-single   plain       full  '*'
variant gcov-atomic     gcov-atomic   plain-short short small
variant clang-profile   clang-profile clang       full  small
variant profile-use     profile-use   plain       full  '[!q]*'
variant feedback        feedback      plain       full  '[!q]*'
variant feedback+sites  feedback+sites plain      full  '@(duktape|stb-image|json|kernels|threads)'
variant perf            plain         plain       full  small perf record --quiet --no-buildid-cache -o @output --
variant callgrind       plain         plain-short once  small valgrind --quiet --tool=callgrind --callgrind-out-file=@output
