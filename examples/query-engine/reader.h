/* Splits a plan file into lines and words. Errors end the program with "FILE:LINE: message". */

#ifndef READER_H
#define READER_H

#include <stdio.h>

enum {
    MAX_LINE = 256,
    END_OF_FILE = -1
};

struct line {
    const char *path;
    int number;
    int indent;          /* The blanks before the first word, or END_OF_FILE. */
    char text[MAX_LINE]; /* The words, with one space between them. */
    size_t position;     /* Where the next word starts in TEXT. */
    char word[MAX_LINE]; /* The word taken last. */
};

struct reader {
    FILE *file;
    struct line line; /* The line to be taken next. Comments and blank lines are skipped. */
};

void reader_open(struct reader *reader, const char *path);
struct line reader_take(struct reader *reader);
void reader_close(struct reader *reader);

/* Takes the next word, which lasts until another is taken. WANTED describes it for the error. */
const char *line_word(struct line *line, const char *wanted);

/* Takes the next word, which must be one of COUNT CHOICES, and returns its index. */
size_t line_choice(struct line *line, const char *const *choices, size_t count);

void line_expect(struct line *line, const char *keyword);
void line_expect_end(const struct line *line);

__attribute__((noreturn, format(printf, 2, 3))) void line_fail(const struct line *line,
                                                               const char *format, ...);

#endif
