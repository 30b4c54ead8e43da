/* The tag that an `argument` rule names after a parameter; see lib/abi/argument.h.  */
#include "lib/abi/argument.h"
#include "runtime/stub/stub.h"

#define LOAD(type, address) (((const struct __attribute__((packed)) { type it; } *)(address))->it)

static uint64_t load(uintptr_t address, unsigned size, bool is_signed)
{
    const unsigned spare = 64 - 8 * size;
    const uint64_t value = size == 1   ? LOAD(uint8_t, address)
                           : size == 2 ? LOAD(uint16_t, address)
                           : size == 4 ? LOAD(uint32_t, address)
                                       : LOAD(uint64_t, address);

    return is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value;
}

/* False if there is a null pointer on the way.  */
static bool follow_steps(const struct argument_form *form, uint64_t *value)
{
    for (unsigned i = 0; i < form->step_count; i++) {
        if (!*value)
            return false;
        *value += form->steps[i].offset;
        if (form->steps[i].size)
            *value = load(*value, form->steps[i].size, form->kind == ARGUMENT_SIGNED);
    }
    return true;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_in_word(char c)
{
    return is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || c == '$' ||
           c & 0x80;
}

/* The length of the number, or the string in single quotes, that starts at TEXT after BEFORE; or 0.
   No more than MOST characters are there.  */
static size_t constant_at(const char *text, size_t most, char before)
{
    size_t size = *text == '-' && before != ')' && most > 1;

    if (*text == '\'') {
        bool is_open = false;

        for (; size < most && text[size] && (is_open || text[size] == '\''); size++)
            is_open ^= text[size] == '\'';
        return size;
    }
    if (!is_digit(text[size]) || is_in_word(before))
        return 0;
    while (size < most && (is_in_word(text[size]) || text[size] == '.'))
        size++;
    return size;
}

/* A text is cut between characters, and none of it is taken for a tag's parameter.  */
static uint64_t name_text(struct anchor *anchor, const struct argument_form *form, const char *text,
                          size_t most)
{
    char name[LONGEST_ARGUMENT + 1];
    size_t size = 0;
    size_t at = 0;

    while (text && at < most && size < LONGEST_ARGUMENT && text[at]) {
        const size_t constant =
            form->is_statement ? constant_at(text + at, most - at, at ? text[at - 1] : ' ') : 0;

        name[size++] = (char)(constant ? '?' : text[at] == PARAMETER_MARK ? ' ' : text[at]);
        at += constant ? constant : 1;
    }
    if (size == LONGEST_ARGUMENT && at < most)
        for (; size > LONGEST_ARGUMENT - 3 && (text[at] & 0xc0) == 0x80; at--)
            size--;
    name[size] = '\0';
    return size ? anchor_intern(anchor, (const char *)form + form->level, name) : 0;
}

static uint64_t name_number(struct anchor *anchor, const char *level, uint64_t value,
                            bool is_negative)
{
    char digits[24];
    char *start = digits + sizeof digits;

    value = is_negative ? -value : value;
    *--start = '\0';
    do
        *--start = (char)('0' + value % 10);
    while (value /= 10);
    if (is_negative)
        *--start = '-';
    return anchor_intern(anchor, level, start);
}

static const struct argument_enumerator *enumerators_of(const struct argument_form *form)
{
    return (const struct argument_enumerator *)(form + 1);
}

/* The number of the enumerator that has VALUE, or else their count.  */
static uint32_t find_enumerator(const struct argument_form *form, int64_t value)
{
    for (uint32_t low = 0, high = form->enumerator_count; low < high;) {
        const uint32_t middle = (low + high) / 2;

        if (enumerators_of(form)[middle].value == value)
            return middle;
        if (enumerators_of(form)[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return form->enumerator_count;
}

/* The last argument has room for the tag of each enumerator.  */
IMAGE_ENTRY uint64_t namer(const struct argument_form *form, uint64_t value,
                           enum stub_operation operation, const struct stub_module *module,
                           uint64_t *fifth)
{
    const char *level = (const char *)form + form->level;
    uint64_t *tags = FIFTH_ARGUMENT(fifth);

    if (operation != STUB_NAME_ARGUMENT || !module->anchor || !follow_steps(form, &value))
        return 0;
    if (form->kind == ARGUMENT_TEXT)
        return name_text(module->anchor, form, (const char *)value, form->longest);
    if (form->kind == ARGUMENT_VIEW)
        return value ? name_text(module->anchor, form, LOAD(const char *, value + sizeof(size_t)),
                                 LOAD(size_t, value))
                     : 0;

    const uint32_t found = find_enumerator(form, (int64_t)value);
    if (found == form->enumerator_count)
        return name_number(module->anchor, level, value,
                           form->kind == ARGUMENT_SIGNED && (int64_t)value < 0);

    uint64_t *kept = tags + found;
    uint64_t tag = __atomic_load_n(kept, __ATOMIC_RELAXED);
    if (!tag) {
        tag = anchor_intern(module->anchor, level,
                            (const char *)form + enumerators_of(form)[found].name);
        __atomic_store_n(kept, tag, __ATOMIC_RELAXED);
    }
    return tag;
}
