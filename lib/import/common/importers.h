/* The importers, and the reading of one file by whichever knows it.  */
#ifndef TAGPROF_IMPORT_COMMON_IMPORTERS_H
#define TAGPROF_IMPORT_COMMON_IMPORTERS_H

#include "lib/import/common/import.h"

extern const struct importer caliper_importer, caliper_stream_importer, callgrind_importer,
    cube3_importer, cube4_importer, dynaprof_importer, folded_importer, gperftools_importer,
    gperftools_heap_importer, gperftools_text_importer, gprof_importer, gptl_importer,
    gptl_summary_importer, hpctoolkit_db_importer, hpctoolkit_xml_importer, hpm_importer,
    ipm_importer, mpip_importer, ompp_importer, paraver_importer, paraver_table_importer,
    perf_data_importer, perf_script_importer, perfsuite_importer, peri_importer, pprof_importer,
    report_csv_importer, table_importer, tau_importer, tau_packed_importer, tau_snapshot_importer;

/* From the surest to the loosest; null beyond the last.  The first reads recordings.  */
const struct importer *importer_numbered(size_t number);

/* The number of the first importer that recognises HEAD, or NO_INDEX.  */
uint32_t importer_for(struct contents *head);

/* Has IMPORTER read the contents that IMPORT has open.  */
void import_contents(struct import *import, const struct importer *importer);

/* Reads the file at PATH, whatever its format.  */
bool import_file(struct import *import, const char *path);

/* Fails, with what can be said of contents that no importer recognises.  */
void import_reject(struct import *import);

/* The path of the file NAME in the folder that holds PATH.  To be freed.  */
char *path_beside(const char *path, const char *name);

/* Turns IMPORT to a file that belongs with the one at hand, and back.  The first gives what the
   second needs.  */
struct import import_enter(struct import *import, const char *path, bool is_text);
void import_leave(struct import *import, const struct import *outer);

#endif
