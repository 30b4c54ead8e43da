#include "lib/import/common/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 64 << 10,
    /* Real profiles pack to a fifth or a thirtieth, and a bomb to a thousandth.  */
    FREELY_UNPACKED = 32 << 20,
    GREATEST_RATIO = 100,
    PRESUMED_IN_PIPE = 4 << 20,
};

static const uint64_t most_unpacked = UINT64_C(4) << 30;

static bool is_within_bounds(uint64_t unpacked, uint64_t packed, struct failure *failure)
{
    if (unpacked <= FREELY_UNPACKED + GREATEST_RATIO * packed && unpacked <= most_unpacked)
        return true;
    return FAIL(failure,
                "it unpacks to more than %d times its size, or to more than 4 GiB; if that is "
                "right, unpack it yourself",
                GREATEST_RATIO);
}

static bool read_piece(struct contents *contents, struct failure *failure)
{
    byte_array *bytes = &contents->bytes;
    int error;

    array_reserve(bytes, PIECE_SIZE + 1);

    const int size = gzread(contents->file, bytes->items + bytes->count, PIECE_SIZE);
    gzerror(contents->file, &error);
    bytes->count += size > 0 ? (size_t)size : 0;
    bytes->items[bytes->count] = 0;
    contents->is_whole = size < PIECE_SIZE;
    if (error == Z_ERRNO)
        return FAIL(failure, "%s", strerror(errno));
    if (error != Z_OK)
        return FAIL(failure, "its gzip data is %s, at byte %zu of what it holds",
                    error == Z_BUF_ERROR ? "cut short" : "damaged", bytes->count);

    /* A pipe does not tell how much it gave, and a device may have no end.  */
    const z_off_t offset = gzoffset(contents->file);
    const uint64_t packed = offset >= 0                ? (uint64_t)offset
                            : gzdirect(contents->file) ? most_unpacked
                                                       : PRESUMED_IN_PIPE;
    return contents->is_plain || is_within_bounds(bytes->count, packed, failure);
}

bool contents_open(struct contents *contents, const char *path, struct failure *failure)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    *contents = (struct contents){.file = descriptor < 0 ? NULL : gzdopen(descriptor, "rb")};
    if (!contents->file)
        return FAIL(failure, "%s", strerror(errno));
    contents->is_plain =
        fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && gzdirect(contents->file);
    return read_piece(contents, failure);
}

bool contents_read_rest(struct contents *contents, struct failure *failure)
{
    while (!contents->is_whole)
        if (!read_piece(contents, failure))
            return false;
    return true;
}

bool contents_start_with(const struct contents *contents, const void *magic, size_t size)
{
    return contents->bytes.count >= size && memcmp(contents->bytes.items, magic, size) == 0;
}

static bool convert_from_utf16(struct contents *contents, struct failure *failure)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    char *in = (char *)contents->bytes.items;
    size_t left = contents->bytes.count;
    size_t room = 2 * left;

    if (converter == (iconv_t)-1)
        return FAIL(failure, "it is in UTF-16, which the C library cannot convert");

    char *out = contents->text = contents->converted = MEMORY_NEW(char, room + 1);
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    contents->length = (size_t)(out - contents->text);
    return !left || !contents->is_whole ||
           FAIL(failure, "it starts as UTF-16, but is not that at byte %zu",
                contents->bytes.count - left);
}

/* The length of the code at TEXT that sets a terminal's colour or clears its line, or 0.  */
static size_t colour_length(const char *text)
{
    if (text[0] != '\033' || text[1] != '[')
        return 0;

    const size_t last = 2 + strspn(text + 2, "0123456789;");
    return text[last] == 'm' || text[last] == 'K' ? last + 1 : 0;
}

/* The bytes stay as they are, since they may turn out to be no text.  */
static void remove_colours(struct contents *contents)
{
    char *plain = MEMORY_NEW(char, contents->length + 1);
    size_t length = 0;

    for (size_t i = 0; i < contents->length;) {
        const size_t skipped = colour_length(contents->text + i);

        if (!skipped)
            plain[length++] = contents->text[i];
        i += skipped ? skipped : 1;
    }
    free(contents->converted);
    contents->text = contents->converted = plain;
    contents->length = length;
}

bool contents_decode(struct contents *contents, struct failure *failure)
{
    const size_t mark = contents_start_with(contents, "\xef\xbb\xbf", 3) ? 3 : 0;
    const bool is_wide = contents_start_with(contents, "\xff\xfe", 2) ||
                         contents_start_with(contents, "\xfe\xff", 2);

    free(contents->converted);
    contents->converted = NULL;
    contents->text = (char *)contents->bytes.items + mark;
    contents->length = contents->bytes.count - mark;
    contents->had_mark = mark || is_wide;
    if (is_wide && !convert_from_utf16(contents, failure))
        return false;
    if (strchr(contents->text, '\033'))
        remove_colours(contents);
    return true;
}

void contents_free(struct contents *contents)
{
    if (contents->file)
        gzclose(contents->file);
    array_free(&contents->bytes);
    free(contents->converted);
    *contents = (struct contents){0};
}

bool unpack(const uint8_t *bytes, size_t size, byte_array *out, struct failure *failure)
{
    const int either_header = 32 + MAX_WBITS;
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = (uInt)size};
    int status = inflateInit2(&stream, either_header);
    bool is_bounded = true;

    while (status == Z_OK && is_bounded) {
        array_reserve(out, PIECE_SIZE + 1);
        stream.next_out = out->items + out->count;
        stream.avail_out = PIECE_SIZE;
        status = inflate(&stream, Z_NO_FLUSH);
        out->count += PIECE_SIZE - stream.avail_out;
        out->items[out->count] = 0;
        is_bounded = is_within_bounds(stream.total_out, stream.total_in, failure);
    }
    inflateEnd(&stream);
    return is_bounded && (status == Z_STREAM_END || FAIL(failure, "its packed data is damaged"));
}
