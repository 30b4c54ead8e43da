/* What Caliper's two formats share: the meaning of a record's attributes.  */
#ifndef TAGPROF_IMPORT_CALIPER_CALIPER_RECORD_H
#define TAGPROF_IMPORT_CALIPER_CALIPER_RECORD_H

#include "lib/import/common/import.h"

struct caliper_entry {
    const char *attribute;
    const char *alias; /* These two may be null.  */
    const char *unit;
    bool is_region;   /* A level of the path of regions.  */
    const char *text; /* Null for a value, which is the number.  */
    double number;
};

/* Each attribute's entries stand outermost first.  */
typedef ARRAY(struct caliper_entry) caliper_record;

void caliper_add_record(struct import *import, const caliper_record *record);
void caliper_add_global(struct import *import, const char *key, const char *value);

#endif
