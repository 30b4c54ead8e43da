#include "lib/import/load.h"

bool profile_load(struct profile *profile, const char *path, struct failure *failure)
{
    return profile_load_recording(profile, path, failure);
}
