/* The cells of JSON Lines: an object a line. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "host/data/labels.h"
#include "host/read/table.h"

/* A grid may have this many cells, and this many more for each value that its segment has. */
enum { FREE_CELLS = 10000000, CELLS_A_VALUE = 100 };

/* Jansson takes only UTF-8, so this non-character carries INVALID_BYTE through it. */
static const char stand_in[] = "\xEF\xB7\x90";

typedef struct {
    int32_t row, column;
} place;

typedef struct {
    reader *in;
    table *grid;
    string_list values; // of the segment's rows
    place *places;      // [values]
    char *bytes;        // a line, or a cell, being rewritten
    int64_t places_capacity, capacity, length;
    bool failed;
} flattening;

static void append(flattening *f, const char *text, size_t length)
{
    f->failed = f->failed || !RESERVE(f->bytes, f->capacity, f->length + (int64_t)length + 1);
    if (f->failed)
        return;
    memcpy(f->bytes + f->length, text, length);
    f->length += (int64_t)length;
    f->bytes[f->length] = '\0';
}

/* 1 for \uD800 to \uDBFF, 2 for \uDC00 to \uDFFF, else 0. */
static int surrogate_at(const char *text)
{
    if (strncmp(text, "\\u", 2) != 0 || (text[2] | 0x20) != 'd' ||
        strspn(text + 3, "0123456789abcdefABCDEF") < 3 || text[3] < '8')
        return 0;
    return (text[3] | 0x20) < 'c' ? 1 : 2;
}

/* Copies one character or escape of a string. Returns the bytes that it took. */
static size_t copy_character(flattening *f, const char *text, size_t available)
{
    int surrogate = surrogate_at(text);
    size_t plain = 0;
    while (plain < available && text[plain] != '"' && text[plain] != '\\' &&
           (unsigned char)text[plain] < 0x80)
        plain++;
    size_t size = surrogate       ? (surrogate == 1 && surrogate_at(text + 6) == 2 ? 12 : 0)
                  : *text == '\\' ? LEAST(available, 2)
                  : plain         ? plain
                                  : character_length(text, available);
    append(f, size ? text : stand_in, size ? size : strlen(stand_in));
    return size ? size : surrogate ? 6 : 1;
}

/* Rewrites the line for Jansson. Numbers become strings, which keeps an id's digits and admits the
 * NaN that Python writes. Bytes that are not UTF-8, and halves of pairs, become the stand-in. */
static graft_status rewrite(flattening *f, const line *at)
{
    bool in_string = false;
    int32_t depth = 0, values = 1;
    f->length = 0;
    for (size_t i = 0, size; i < at->length; i += size) {
        const char *text = at->text + i;
        bool is_number = !in_string && strchr("-0123456789NI", *text);
        if (in_string && *text != '"') {
            size = copy_character(f, text, at->length - i);
            continue;
        }
        in_string ^= *text == '"';
        depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
        if (depth > MOST_NESTING)
            return FAIL(f->in->context, DATA, "it is nested more than %d deep: flatten it",
                        MOST_NESTING);
        if ((values += *text == ',') > MOST_COLUMNS)
            return FAIL(f->in->context, DATA, "it has more than %d values: keep only those to read",
                        MOST_COLUMNS);
        size = is_number ? strspn(text, "+-.0123456789eENaInfity") : 1;
        append(f, "\"", is_number);
        append(f, text, size);
        append(f, "\"", is_number);
    }
    return f->failed ? OUT_OF_MEMORY(f->in->context) : GRAFT_OK;
}

static void append_scalar(flattening *f, const json_t *value)
{
    const char *text = json_is_string(value)  ? json_string_value(value)
                       : json_is_true(value)  ? "true"
                       : json_is_false(value) ? "false"
                                              : "";
    const char *end = text + (json_is_string(value) ? json_string_length(value) : strlen(text));
    while (text < end) {
        size_t whole = strlen(text);
        for (const char *mark; (mark = strstr(text, stand_in)); text = mark + strlen(stand_in)) {
            append(f, text, mark - text);
            append(f, &(char){INVALID_BYTE}, 1);
            whole -= mark + strlen(stand_in) - text;
        }
        append(f, text, whole);
        text += whole + 1;
        append(f, " ", text <= end); // for a NUL
    }
}

static graft_status end_value(flattening *f, const char *name)
{
    char key[LONGEST_NAME];
    if (strstr(name, stand_in))
        return not_utf8(f->in, "a key");
    normalise(name, FOLD_CASE, key, sizeof key);
    int32_t column = set_add(&f->grid->keys, key, strlen(key)), count = f->values.count;
    if (column == MOST_COLUMNS)
        return FAIL(f->in->context, DATA, "there are more than %d keys and places in lists",
                    MOST_COLUMNS);
    if (f->failed || column < 0 ||
        (column == f->grid->names.count && !list_add_string(&f->grid->names, name)) ||
        !RESERVE(f->places, f->places_capacity, count + 1L) ||
        !list_add(&f->values, f->bytes, f->length))
        return OUT_OF_MEMORY(f->in->context);
    f->places[count] = (place){f->grid->rows, column};
    return GRAFT_OK;
}

/* With at least two, as a list of one label or word is that alone. */
static bool lists_numbers(const json_t *list)
{
    double number;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_null(item) &&
            !(json_is_string(item) && parse_number(json_string_value(item), &number)))
            return false;
    }
    return json_array_size(list) > 1;
}

static graft_status flatten(flattening *f, json_t *value, char name[LONGEST_NAME], size_t length);

static graft_status flatten_part(flattening *f, json_t *value, char name[LONGEST_NAME],
                                 size_t length, const char *key)
{
    size_t key_length = strlen(key);
    trim(&key, &key_length);
    if (length + key_length + 32 > LONGEST_NAME)
        return FAIL(f->in->context, DATA, "the key '%.40s…' is too long for a column's name", key);
    length += snprintf(name + length, LONGEST_NAME - length, "%s%.*s", length ? "." : "",
                       (int)key_length, key);
    return flatten(f, value, name, length);
}

static graft_status flatten(flattening *f, json_t *value, char name[LONGEST_NAME], size_t length)
{
    const char *key;
    json_t *part;
    char number[NUMBER_SIZE];
    if (json_is_object(value)) {
        json_object_foreach(value, key, part) TRY(flatten_part(f, part, name, length, key));
        return GRAFT_OK;
    }
    bool numbers = lists_numbers(value);
    f->length = 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        part = json_array_get(value, i);
        snprintf(number, sizeof number, "%zu", i + 1);
        if (numbers) {
            TRY(flatten_part(f, part, name, length, number));
        } else {
            append(f, &(char){ITEM_SEPARATOR}, i > 0);
            append_scalar(f, part);
        }
    }
    append_scalar(f, value);
    return numbers ? GRAFT_OK : end_value(f, name);
}

static graft_status parse_line(flattening *f, const line *at)
{
    graft_context *context = f->in->context;
    char name[LONGEST_NAME] = "";
    json_error_t error;
    if (*at->text == '[')
        return FAIL(context, DATA,
                    "a list, where JSON Lines has an object on each line: write it so, as "
                    "`jq -c '.[]'` does");
    TRY(rewrite(f, at));
    json_t *object =
        json_loadb(f->bytes, f->length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (!object)
        return FAIL(
            context, DATA,
            "%s: give each line one whole object, such as {\"text\": \"…\", \"label\": \"…\"}",
            error.text[0] ? error.text : "out of memory");
    graft_status status = flatten(f, object, name, 0);
    json_decref(object);
    TRY(status);
    return table_end_row(context, f->grid, at->number);
}

/* `found` is [columns], all 0. */
static graft_status fill_grid(flattening *f, int32_t *found)
{
    graft_context *context = f->in->context;
    table *grid = f->grid;
    if (!list_add_all(&grid->cells, &f->grid->names))
        return OUT_OF_MEMORY(context);
    for (int32_t row = 1, value = 0; row < grid->rows; row++) {
        for (; value < f->values.count && f->places[value].row == row; value++) {
            if (found[f->places[value].column])
                return locate_row(f->in,
                                  FAIL(context, DATA, "the key '%s' is there twice: keep one",
                                       list_at(&f->grid->names, f->places[value].column)),
                                  grid, row);
            found[f->places[value].column] = value + 1;
        }
        for (int32_t column = 0; column < grid->columns; found[column++] = 0) {
            const char *cell = found[column] ? list_at(&f->values, found[column] - 1) : "";
            TRY(table_add_cell(context, grid, cell, strlen(cell)));
        }
    }
    return GRAFT_OK;
}

static graft_status parse(flattening *f, const text_file *file)
{
    graft_context *context = f->in->context;
    table *grid = f->grid;
    grid->rows = grid->cells.count = 0;
    TRY(table_end_row(context, grid, 1)); // the header
    for (grid->last = (line){0}; next_line(file, &grid->last);) {
        line at = grid->last;
        trim(&at.text, &at.length);
        if (at.length)
            TRY(locate(f->in, parse_line(f, &at), "line", at.number));
    }
    grid->columns = f->grid->names.count;
    if (grid->rows == 1 && grid->has_more && !grid->columns)
        return GRAFT_OK;
    if (!grid->columns)
        return FAIL(context, DATA, "%s has no rows", f->in->path);
    if ((int64_t)grid->rows * grid->columns > FREE_CELLS + (int64_t)CELLS_A_VALUE * f->values.count)
        return FAIL(context, DATA,
                    "%s has %d different keys, and few of them on each line: keep only those to "
                    "read, and give sparse features as svmlight",
                    f->in->path, grid->columns);
    int32_t *found = calloc(grid->columns, sizeof *found);
    graft_status status = found ? fill_grid(f, found) : OUT_OF_MEMORY(context);
    free(found);
    return status;
}

graft_status parse_json_lines(reader *in, const text_file *file, table *grid)
{
    flattening f = {.in = in, .grid = grid};
    grid->has_header = grid->has_lists = true;
    grid->has_more = file->rest;
    graft_status status = parse(&f, file);
    list_free(&f.values);
    free(f.places);
    free(f.bytes);
    return status;
}
