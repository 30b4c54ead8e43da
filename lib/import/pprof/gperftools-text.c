/* What gperftools' `pprof --text` prints: each function's own share, and that with its callees.  */
#include "lib/import/common/importers.h"

#include <string.h>

static bool recognises(const struct contents *head)
{
    const char *total = find_line(head->text, "Total: ");
    const char *row = total ? find_line(total + strcspn(total, "\r\n"), "") : NULL;
    const char *share = row ? row + strspn(row, "-0123456789. ") : "";

    return *share == '%';
}

static void read_text(struct import *import)
{
    const uint32_t thread = import_only_thread(import);
    char *line;

    while ((line = take_filled_line(import)) && !after(trimmed(line), "Total: "))
        continue;
    if (!line)
        return;
    take_word(&line);
    take_number(import, &line);

    const char *unit = trimmed(line);
    const uint32_t metric = import_metric(import, unit, strcmp(unit, "samples") == 0 ? NULL : unit);
    while ((line = take_filled_line(import))) {
        const double exclusive = take_number(import, &line);
        take_word(&line);
        take_word(&line);

        const double inclusive = take_number(import, &line);
        if (!ends_with(take_word(&line), "%"))
            import_fail(import, "a percentage is missing");
        else
            import_amount(
                import,
                place_of(import_function(import, NO_INDEX, trimmed(line)), thread, EXTENT_FLAT),
                metric, (struct amount){exclusive, inclusive});
    }
}

const struct importer gperftools_text_importer = {"gperftools-text", .recognises = recognises,
                                                  .read_text = read_text};
