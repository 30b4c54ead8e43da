#include "lib/db/input.h"

#include <string.h>

bool db_names_trial(const char *input)
{
    return strncmp(input, "db:", strlen("db:")) == 0;
}

bool db_load_profile(struct profile *profile, const char *input, struct failure *failure)
{
    (void)profile;
    return FAIL(failure, "%s: the database cannot be read yet", input);
}
