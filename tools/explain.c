/* `tagprof explain`.  */
#include "tools/tools.h"

int explain_main(int count, char **arguments)
{
    (void)count;
    usage_error("", "'%s' is not written yet", arguments[0]);
}
