#include "runtime/recorder/wait/ledger.h"

#include <string.h>
#include <math.h>

enum {
    CLASSES_AN_OCTAVE = 8,
    FARTHEST_CLASS = 10 * CLASSES_AN_OCTAVE, /* A very long wait is unlike a short one.  */
    /* Waking on an idle CPU takes less, and hardly varies.  Waiting for a busy one does.  */
    EVEN_DELAY = 100000,
    OLDEST_SURE_WAIT = 1000000000,
    /* Short pieces are summed over slices of time, which grow with the run.  */
    SHORTEST_SLICE = 2000000,
    SLICES_A_RUN = 2000,
};

static uint64_t length_of(const struct time_piece *piece)
{
    return piece->end - piece->start;
}

/* Gives the pieces that may have a delay equal parts of DELAY, as far as they are long enough.
   Returns what is left.  */
static uint64_t spread_delay(const piece_array *latest, uint64_t delay)
{
    for (size_t takers = 1; takers && delay;) {
        takers = 0;
        ARRAY_EACH (piece, latest)
            takers += piece->may_have_delay && piece->delay < length_of(piece);

        const uint64_t share = takers ? delay / takers + 1 : 0;
        ARRAY_EACH (piece, latest) {
            const uint64_t room = piece->may_have_delay ? length_of(piece) - piece->delay : 0;
            const uint64_t most = share < delay ? share : delay;
            const uint64_t taken = room < most ? room : most;

            piece->delay += taken;
            delay -= taken;
        }
    }
    return delay;
}

/* A thread that has been woken waits for a CPU, but the kernel tells only when it gets one.  So
   that delay is what the kernel's sum has beyond the times of being preempted.  A thread that has
   ended has no sum, and is taken to have gone on as before.  */
void ledger_find_delays(struct ledger *ledger)
{
    const piece_array *latest = &(piece_array){ledger->pieces.items + ledger->measured,
                                               ledger->pieces.count - ledger->measured, 0};
    struct scheduled_times times;
    uint64_t wakings = 0;

    ARRAY_EACH (piece, latest) {
        wakings += piece->may_have_delay;
        ledger->runnable += piece->scene.state == STATE_RUNNABLE ? length_of(piece) : 0;
    }
    ledger->measured = ledger->pieces.count;
    if (!wakings)
        return;

    const bool has_sum = thread_scheduled_times(ledger->tid, &times);
    if (has_sum) {
        const uint64_t delay =
            times.runnable > ledger->runnable ? times.runnable - ledger->runnable : 0;
        ledger->usual_delay = (delay - spread_delay(latest, delay)) / wakings;
        ledger->runnable += delay;
    } else {
        spread_delay(latest, wakings * ledger->usual_delay);
    }
    ARRAY_EACH (piece, latest)
        piece->is_in_doubt =
            piece->may_have_delay && (wakings > 1 || !has_sum) && ledger->usual_delay > EVEN_DELAY;
}

/* The pieces that may stand for each other.  The last two members are for the book's table.  */
struct piece_class {
    uint32_t set_tags;
    uint32_t magnitude; /* The logarithm of how long a wait was blocked, plus one; or 0.  */
    const struct module *executable;
    char thread_name[THREAD_NAME_SIZE];
};

static uint32_t magnitude_of(uint64_t length)
{
    return 1 + (uint32_t)(log2((double)length) * CLASSES_AN_OCTAVE);
}

static struct piece_class class_of(const struct time_piece *piece, struct piece_class thread)
{
    thread.set_tags = piece->set_tags;
    thread.magnitude = piece->wait ? magnitude_of(piece->wait - piece->delay) : 0;
    return thread;
}

/* The book's last wait that was as long in all as PIECE.  Its end is 0 if there was none.  */
static struct time_piece *sure_wait_like(struct ledger_book *book, const struct time_piece *piece,
                                         struct piece_class thread)
{
    thread.set_tags = piece->set_tags;
    thread.magnitude = magnitude_of(piece->wait);
    return TABLE_GET(&book->sure, thread, struct time_piece);
}

static const struct scene *recall(const struct table *scenes, struct piece_class class,
                                  int distance)
{
    class.magnitude += (uint32_t)distance;
    return distance && !class.magnitude ? NULL : table_look_up(scenes, &class, sizeof class);
}

/* Those of a like length come first, and among them the thread's own.  */
static const struct scene *recall_nearest(const struct ledger *ledger,
                                          const struct ledger_book *book, struct piece_class class)
{
    const int farthest = class.magnitude ? FARTHEST_CLASS : 0;
    const struct scene *scene = NULL;

    for (int distance = 0; distance <= farthest && !scene; distance++) {
        scene = recall(&ledger->scenes, class, -distance);
        scene = scene ? scene : recall(&ledger->scenes, class, distance);
        scene = scene ? scene : recall(&book->scenes, class, -distance);
        scene = scene ? scene : recall(&book->scenes, class, distance);
    }
    return scene;
}

static void remember(struct table *scenes, struct piece_class class, struct scene scene,
                     bool replaces)
{
    struct scene *known = TABLE_GET(scenes, class, struct scene);

    if (replaces || !known->frame)
        *known = scene;
}

/* What recall_nearest has found for a class, which is slow to find again.  */
struct stand_by {
    const struct scene *scene;
    bool is_sought;
};

/* The scene of a piece that is like PIECE, or null.  NEAREST is a table of struct stand_by.  */
static const struct scene *find_like(const struct ledger *ledger, struct ledger_book *book,
                                     const struct time_piece *piece, struct piece_class thread,
                                     struct table *nearest)
{
    const struct time_piece *sure =
        piece->wait && piece->is_in_doubt ? sure_wait_like(book, piece, thread) : NULL;

    if (sure && sure->end && sure->end + OLDEST_SURE_WAIT > piece->end)
        return &sure->scene;

    const struct piece_class class = class_of(piece, thread);
    const struct scene *like = recall(&ledger->scenes, class, 0);
    if (like)
        return like;

    struct stand_by *known = TABLE_GET(nearest, class, struct stand_by);
    if (!known->is_sought)
        *known = (struct stand_by){recall_nearest(ledger, book, class), true};
    return known->scene;
}

static void fill_in_scenes(struct ledger *ledger, struct ledger_book *book)
{
    struct table nearest = {0};
    struct processes *processes = book->attributor->processes;
    struct piece_class thread = {.executable = process_of(processes, ledger->pid)->executable};

    strncpy(thread.thread_name, thread_of(processes, ledger->pid, ledger->tid)->name,
            sizeof thread.thread_name);

    /* The first that is seen also stands for those before it.  */
    ARRAY_EACH (piece, &ledger->pieces) {
        if (piece->scene.frame && !piece->is_unique) {
            remember(&ledger->scenes, class_of(piece, thread), piece->scene, false);
            remember(&book->scenes, class_of(piece, thread), piece->scene, true);
        }
    }
    ARRAY_EACH (piece, &ledger->pieces) {
        if (!piece->scene.frame) {
            const struct scene *like = find_like(ledger, book, piece, thread, &nearest);

            piece->scene = like ? (struct scene){like->frame, like->tag_set,
                                                 piece->wait ? like->state : piece->scene.state}
                                : (struct scene){0, piece->set_tags, piece->scene.state};
        } else if (!piece->is_unique) {
            remember(&ledger->scenes, class_of(piece, thread), piece->scene, true);
        }
        if (piece->wait && piece->scene.frame && !piece->is_unique && !piece->is_in_doubt)
            *sure_wait_like(book, piece, thread) = *piece;
    }
    table_free(&nearest);
}

struct slicer {
    uint64_t thread;
    uint64_t run_start;
    uint64_t slice;
    struct table records;
};

/* Adds the time from START to END.  It has a record of its own if it is longer than a slice.  */
static void add_time(struct slicer *slicer, struct scene scene, uint64_t start, uint64_t end)
{
    start = start > slicer->run_start ? start - slicer->run_start : 0;
    end = end > slicer->run_start ? end - slicer->run_start : 0;
    if (start == end)
        return;

    const uint64_t key[] = {scene.frame, scene.tag_set, scene.state, start / slicer->slice,
                            end - start > slicer->slice};
    struct wait_record *record = TABLE_GET(&slicer->records, key, struct wait_record);

    if (!record->amount)
        *record = (struct wait_record){slicer->thread, scene.frame, scene.tag_set, scene.state,
                                       .start = start};
    record->length = end - record->start;
    record->amount += end - start;
}

static void write_pieces(const struct ledger *ledger, struct attributor *attributor)
{
    const uint64_t part =
        (array_last(&ledger->pieces)->end - attributor->start_time) / SLICES_A_RUN;
    struct slicer slicer = {thread_number(attributor->processes, ledger->pid, ledger->tid),
                            attributor->start_time,
                            .slice = part > SHORTEST_SLICE ? part : SHORTEST_SLICE};

    ARRAY_EACH (piece, &ledger->pieces) {
        const struct scene delayed = {piece->scene.frame, piece->scene.tag_set, STATE_RUNNABLE};

        add_time(&slicer, piece->scene, piece->start, piece->end - piece->delay);
        add_time(&slicer, delayed, piece->end - piece->delay, piece->end);
    }
    for (uint32_t i = 0; i < table_count(&slicer.records); i++)
        output_write(attributor->processes->output,
                     (struct record){RECORD_WAIT, .wait = *(struct wait_record *)table_value(
                                                      &slicer.records, i)});
    table_free(&slicer.records);
}

void ledger_settle(struct ledger *ledger, struct ledger_book *book)
{
    struct processes *processes = book->attributor->processes;

    ledger_find_delays(ledger);
    if (ledger->pieces.count && !process_is_paused(processes, process_of(processes, ledger->pid))) {
        fill_in_scenes(ledger, book);
        write_pieces(ledger, book->attributor);
    }
    ledger->pieces.count = ledger->measured = 0;
}

void ledger_free(struct ledger *ledger)
{
    array_free(&ledger->pieces);
    table_free(&ledger->scenes);
}
