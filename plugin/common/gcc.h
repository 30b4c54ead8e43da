// GCC's headers, in an order that works, and tagprof's C libraries.
#ifndef TAGPROF_PLUGIN_COMMON_GCC_H
#define TAGPROF_PLUGIN_COMMON_GCC_H

// GCC poisons names that these use, so they come first.
#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gcc-plugin.h"
#include "backend.h"
#include "target.h"
#include "rtl.h"
#include "tree.h"
#include "c-family/c-common.h"
#include "gimple.h"
#include "cfgloop.h"
#include "df.h"
#include "memmodel.h"
#include "tm_p.h"
#include "stringpool.h"
#include "attribs.h"
#include "ssa.h"
#include "regs.h"
#include "emit-rtl.h"
#include "cgraph.h"
#include "diagnostic-core.h"
#include "gimple-iterator.h"
#include "output.h"
#include "rtl-iter.h"
#include "sreal.h"
#include "tree-pass.h"

#ifndef JUMP_TABLES_IN_TEXT_SECTION
#define JUMP_TABLES_IN_TEXT_SECTION 0
#endif

// What differs between the releases of GCC.
#include "bversion.h"

#if BUILDING_GCC_MAJOR >= 16
#define cpp_get_path _cpp_get_file_path
#endif

#if BUILDING_GCC_MAJOR >= 12
#include "gcov-io.h"
#else // That header needs one that is not installed.
struct gcov_summary {
    unsigned runs;
    gcov_type sum_max;
};
#endif

inline location_t as_gcov_compares(location_t location)
{
    return BUILDING_GCC_MAJOR >= 16 ? get_pure_location(location) : location;
}

inline location_t macro_expansion_point(const line_map_macro *map)
{
#if BUILDING_GCC_MAJOR >= 14
    return map->get_expansion_point_location();
#else
    return MACRO_MAP_EXPANSION_POINT_LOCATION(map);
#endif
}

extern "C" {
#include "lib/base/table.h"
#include "lib/flow/fit.h"
#include "lib/format/feedback.h"
#include "lib/format/source-graph.h"
#include "lib/abi/stub.h"
}

#endif
