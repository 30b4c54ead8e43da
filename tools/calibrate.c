/* `tagprof calibrate`.  */
#include "tools/tools.h"

int calibrate_main(int count, char **arguments)
{
    (void)count;
    usage_error("", "'%s' is not written yet", arguments[0]);
}
