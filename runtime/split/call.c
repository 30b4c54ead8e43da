/* Builds a call's split types from its arguments, and infers its generics from the calls before. */
#include "runtime/split/call.h"

#include "runtime/split/openblas.h"
#include "runtime/split/stage.h"

#include <stdalign.h>
#include <stdlib.h>

_Static_assert((int)SPLIT_PARAMETERS == (int)TAGPROF_SPLIT_PARAMETERS, "one array serves both");

static const char needs_result[] = "it needs the whole of an earlier result";
static const char has_no_shape[] = "a count or a stride is negative, or its elements overlap";

struct call *call_new(struct split_site *site)
{
    const size_t head = sizeof(struct call) + site->operand_count * sizeof(struct operand);
    const size_t frame_offset = head + -head % alignof(max_align_t);
    struct call *call = malloc(frame_offset + site->frame_size);

    if (call)
        *call = (struct call){.site = site, .frame = (char *)call + frame_offset};
    return call;
}

static void *place_of(const struct call *call, const struct split_operand *declared)
{
    return (void *)pointer_at(call->frame + declared->place_offset);
}

/* Copies the arguments that were left in their places, and finds the SOURCES of those that are not
   there yet.  */
static bool fetch_arguments(struct call *call, const struct stage *stage,
                            const struct operand **sources)
{
    for (size_t i = 0; i + 1 < call->site->operand_count; i++) {
        const struct split_operand *declared = &call->site->operands[i];

        if (!(declared->flags & SPLIT_IN_PLACE))
            continue;

        const void *place = place_of(call, declared);
        if (!stage_writes(stage, (uintptr_t)place, declared->size)) {
            memcpy(call->frame + declared->offset, place, declared->size);
            continue;
        }
        sources[i] = stage_result_at(stage, place, declared->size);
        if (!sources[i] || (declared->flags & SPLIT_IS_NEEDED))
            return false;
        memset(call->frame + declared->offset, 0, declared->size);
    }
    return true;
}

static void copy_type(struct operand *operand, const struct operand *model)
{
    operand->kind = model->kind;
    operand->type = model->type;
    operand->lineage = model->lineage;
    memmove(operand->parameters, model->parameters, sizeof operand->parameters);
}

static bool have_same_type(const struct operand *one, const struct operand *other)
{
    return one->kind == other->kind && one->type == other->type && one->lineage == other->lineage &&
           memcmp(one->parameters, other->parameters, sizeof one->parameters) == 0;
}

/* An operand of an earlier call that tells the type of FIRST's group, or null.  */
static const struct operand *infer(struct call *call, const struct operand *first,
                                   const struct stage *stage)
{
    const struct operand *model = NULL;

    EACH_ARGUMENT (member, call) {
        if (member->declared->group != first->declared->group)
            continue;
        if (member->source && operand_has(member, SPLIT_GENERIC | SPLIT_OF_ITSELF))
            return member->source;
        if (!model && operand_has(first, SPLIT_GENERIC))
            model = stage_find_split(stage, member);
    }
    return model;
}

static bool resolve_types(struct call *call, const struct stage *stage)
{
    EACH_OPERAND (operand, call) {
        const struct operand *first = &call->operands[operand->declared->group];
        const struct operand *model = operand == first ? infer(call, first, stage) : first;

        if (model)
            copy_type(operand, model);
        else if (operand->kind == SPLIT_USER && operand->type->construct)
            operand->type->construct(operand->parameters);
        if (operand_has(operand, SPLIT_OF_ITSELF) &&
            (operand->lineage || operand->type != operand->declared->type))
            return false;
    }
    return true;
}

static bool measure_array(struct operand *operand)
{
    const int64_t *given = operand->parameters;
    const size_t rows = given[SPLIT_ROWS];
    const size_t columns = given[SPLIT_COLUMNS];
    const size_t width = given[SPLIT_WIDTH] * operand->declared->unit;
    const size_t stride = given[SPLIT_STRIDE] * width;
    const uintptr_t start = pointer_at(operand->value);
    struct shape *shape = &operand->memory;

    if (given[SPLIT_ROWS] < 0 || given[SPLIT_COLUMNS] < 0 || given[SPLIT_WIDTH] <= 0 ||
        given[SPLIT_STRIDE] < given[SPLIT_COLUMNS] || (uint64_t)given[SPLIT_AXIS] > 1)
        return false;
    *shape = given[SPLIT_AXIS] ? (struct shape){start, columns, width, width, rows, stride}
                               : (struct shape){start, rows, stride, columns * width, 1, 0};
    operand->elements = shape->count;
    operand->element_size = shape->layers * MIN(shape->step, shape->width + CACHE_LINE);
    /* An optional argument that is absent stays null in every piece.  */
    if (!start)
        *shape = (struct shape){0};
    return true;
}

static bool measure_user_type(struct operand *operand)
{
    struct tagprof_split_size size = {0};

    if (!operand->type->size || !operand->type->split)
        return false;
    operand->type->size(operand->value, operand->parameters, &size);
    operand->memory = shape_of_bytes((uintptr_t)size.memory, size.bytes);
    operand->elements = size.elements;
    operand->element_size = size.element_size;
    return size.memory && size.bytes;
}

static bool holds_count(const struct operand *operand)
{
    const size_t size = operand->declared->size;
    int64_t value = 0;

    memcpy((char *)&value + (BYTE_ORDER == BIG_ENDIAN ? sizeof value - size : 0), operand->value,
           size);
    return value >= 0 && value == operand->parameters[0];
}

static const char *measure_argument(struct operand *operand)
{
    const struct split_operand *declared = operand->declared;
    const uintptr_t pointer =
        operand_has(operand, SPLIT_IS_POINTER) ? pointer_at(operand->value) : 0;

    if (operand->kind == SPLIT_POINTER && operand_has(operand, SPLIT_IN_OBJECT)) {
        operand->kind = SPLIT_WHOLE;
        operand->memory = shape_of_bytes((uintptr_t)operand->place, declared->place_size);
        return NULL;
    }
    switch (operand->kind) {
    case SPLIT_POINTER:
    case SPLIT_HANDLE:
        operand->memory =
            shape_of_bytes(pointer, operand->kind == SPLIT_POINTER ? declared->unit : 0);
        return NULL;
    case SPLIT_WHOLE:
    case SPLIT_REDUCE:
        operand->memory = shape_of_bytes(pointer, operand->parameters[0] * declared->unit);
        if (operand->kind == SPLIT_REDUCE && !pointer)
            return "a reduction's pointer is null";
        return operand->parameters[0] < 0 ? has_no_shape : NULL;
    case SPLIT_SIZE:
        operand->elements = operand->parameters[0];
        return holds_count(operand) ? NULL : "a size is negative, or not its type's parameter";
    case SPLIT_ARRAY:
        return measure_array(operand) ? NULL : has_no_shape;
    case SPLIT_USER:
        return measure_user_type(operand) ? NULL : "a split type gives no size, memory or pieces";
    case SPLIT_UNKNOWN:
        return "an argument's split type is unknown";
    default:
        return NULL;
    }
}

static const char *measure_pending(struct operand *operand)
{
    /* An array that was returned may be one that was passed, and so must not be written unseen.  */
    if (!operand_is_split(operand) || !have_same_type(operand, operand->source) ||
        (operand->kind == SPLIT_ARRAY && operand_has(operand, SPLIT_MUT)))
        return needs_result;
    operand->elements = operand->source->elements;
    return NULL;
}

static const char *measure_result(struct call *call, const struct operand *input)
{
    struct operand *result = call_result(call);

    if (result->kind == SPLIT_USER
            ? !result->type->merge
            : result->kind == SPLIT_UNKNOWN || operand_has(result, SPLIT_UNALIGNED))
        return "nothing merges its result";
    if (result->kind == SPLIT_ARRAY) {
        const int64_t *given = result->parameters;
        if (given[SPLIT_AXIS] || given[SPLIT_STRIDE] != given[SPLIT_COLUMNS] ||
            (size_t)given[SPLIT_ROWS] != call->elements)
            return "its result is not an array with as many elements as its input";
        result->element_size = given[SPLIT_COLUMNS] * given[SPLIT_WIDTH] * result->declared->unit;
    } else if (result->kind == SPLIT_USER && result->type->split) {
        result->element_size = (input->source ? input->source : input)->element_size;
    }
    result->elements = call->elements;
    result->lineage = operand_has(result, SPLIT_UNALIGNED) ? result : input->lineage;
    return NULL;
}

static const char *measure(struct call *call)
{
    const struct operand *input = NULL;

    call->is_uneven = false;
    call->most_elements = 0;
    EACH_ARGUMENT (argument, call) {
        const char *refusal = argument->source    ? measure_pending(argument)
                              : argument->lineage ? needs_result
                                                  : measure_argument(argument);
        if (refusal)
            return refusal;
        if (operand_has(argument, SPLIT_MUT) && !operand_is_split(argument) &&
            argument->kind != SPLIT_REDUCE)
            return "it writes an argument that is not split";
        if (!operand_is_split(argument))
            continue;
        input = input ? input : argument;
        if (argument->lineage != input->lineage)
            return needs_result;
        call->is_uneven |= argument->elements != input->elements;
        if (argument->kind == SPLIT_SIZE && argument->parameters[1] > 0)
            call->most_elements = argument->parameters[1];
    }
    if (!input)
        return "none of its arguments is split";
    call->elements = input->elements;
    return measure_result(call, input);
}

const char *call_describe(struct call *call, const void *frame, const struct stage *stage)
{
    const struct split_site *site = call->site;
    const size_t count = site->operand_count;
    const struct operand *sources[count];
    int64_t parameters[count][SPLIT_PARAMETERS];

    if (openblas_rounds_by_threads(site))
        return "its rounding depends on OpenBLAS's threads; set OPENBLAS_NUM_THREADS=1";
    memset((void *)sources, 0, sizeof sources);
    memset(parameters, 0, sizeof parameters);
    memcpy(call->frame, frame, site->frame_size);
    if (!fetch_arguments(call, stage, sources))
        return needs_result;

    const intptr_t annotation = site->describe(call->frame, parameters);
    if (annotation < 0)
        return "no annotation's condition holds";

    for (size_t i = 0; i < count; i++) {
        const struct split_operand *declared = &site->operands[annotation * count + i];
        struct operand *operand = &call->operands[i];

        *operand = (struct operand){.declared = declared,
                                    .kind = declared->kind,
                                    .type = declared->type,
                                    .value = call->frame + declared->offset,
                                    .place = declared->place_size ? place_of(call, declared) : NULL,
                                    .source = sources[i]};
        memcpy(operand->parameters, parameters[i], sizeof parameters[i]);
        /* A split type's functions are about to read what it points to.  */
        if (i + 1 < count && !sources[i] && operand_has(operand, SPLIT_IS_POINTER) &&
            (operand->type || operand_has(operand, SPLIT_GENERIC)) &&
            stage_returns_into(stage, pointer_at(operand->value), declared->unit))
            return needs_result;
    }
    return resolve_types(call, stage) ? measure(call) : needs_result;
}
