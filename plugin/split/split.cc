#include "plugin/split/split.h"

void tagprof::register_split(const char *)
{
}
