/* `tagprof model`.  */
#include "tools/tools.h"

int model_main(int count, char **arguments)
{
    (void)count;
    usage_error("", "'%s' is not written yet", arguments[0]);
}
