/* Masking the credentials in metadata, above all in command lines.

       psql postgresql://me:hunter2@db/x       psql postgresql://me:***@db/x
       sh -c 'serve --api-key hunter2 -v'      sh -c 'serve --api-key *** -v'

   doc/manual.md lists what is recognised.  Masking a second time changes nothing.  */
#ifndef TAGPROF_FORMAT_SECRETS_H
#define TAGPROF_FORMAT_SECRETS_H

#include "lib/base/table.h"
#include "lib/format/recording.h"

/* VALUE, which is that of the metadata KEY, without its credentials; to be freed.  */
char *secrets_mask(const char *key, const char *value);

/* The same, as a string of POOL.  A null VALUE stays null.  */
const char *secrets_mask_in(struct table *pool, const char *key, const char *value);

/* If RECORD has a credential, points it at a masked value, which is returned to be freed.
   Otherwise returns null.  */
char *secrets_mask_record(struct record *record);

/* Masks the metadata of the recording in BYTES.  One that is damaged, or has no credentials, stays
   as it is.  */
void secrets_mask_recording(byte_array *bytes);

#endif
