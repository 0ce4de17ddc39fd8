/* svmlight and LIBSVM: "label index:value index:value # comment", a row a line. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/read/reader.h"

typedef struct {
    reader *in;
    int32_t lowest, highest;     // index
    int64_t strays;              // values outside the view
    int64_t zero_line, top_line; // where the lowest and the highest are
    int32_t first_index;
    raw_view row; // by index
    char label[LONGEST_LABEL + 2];
} svmlight_reader;

static graft_status parse_pair(svmlight_reader *r, const char *word, size_t length, int64_t number)
{
    graft_context *context = r->in->context;
    char text[128];
    double value;
    size_t digits = strspn(word, "0123456789");
    memcpy(text, word, LEAST(length, sizeof text - 1));
    text[LEAST(length, sizeof text - 1)] = '\0';
    if (!digits || word[digits] != ':' || length >= sizeof text ||
        !parse_number(text + digits + 1, &value) || fabs(value) > FLT_MAX)
        return FAIL(context, DATA,
                    "'%.60s' is not an index and a finite number, as in '1 7:0.5 12:3': correct it",
                    text);
    long long index = strtoll(text, NULL, 10);
    if (index >= MOST_FEATURES)
        return FAIL(context, DATA,
                    "the index %.*s is too high, as a view has at most %d features: number them "
                    "without gaps, or hash them into fewer",
                    (int)digits, text, MOST_FEATURES);
    if (index < r->lowest) {
        r->lowest = (int32_t)index;
        r->zero_line = number;
    }
    if (index > r->highest) {
        r->highest = (int32_t)index;
        r->top_line = number;
    }
    if (!RESERVE(r->row.entries, r->row.entries_capacity, r->row.count + 1))
        return OUT_OF_MEMORY(context);
    r->row.entries[r->row.count++] = (entry){(int32_t)index, isnan(value) ? NAN : (float)value};
    return GRAFT_OK;
}

/* Leaves the line's label and sorted entries in the reader. */
static graft_status parse_line(svmlight_reader *r, line rest, bool *is_row)
{
    const char *word, *comment = memchr(rest.text, '#', rest.length);
    size_t length;
    rest.length = comment ? (size_t)(comment - rest.text) : rest.length;
    r->row.count = 0;
    r->label[0] = '\0';
    for (*is_row = false; next_word(&rest, &word, &length); *is_row = true)
        if (!*is_row && !memchr(word, ':', length))
            snprintf(r->label, sizeof r->label, "%.*s", (int)length, word);
        else if (strncmp(word, "qid:", 4) != 0)
            TRY(parse_pair(r, word, length, rest.number));
    if (strchr(r->label, ',') && r->in->role != GRAFT_ROWS_UNLABELLED)
        return FAIL(r->in->context, DATA,
                    "'%.60s' is several labels, and graft takes one for a row: keep one", r->label);
    int32_t twice = sort_entries(r->row.entries, r->row.count);
    return twice < 0 ? GRAFT_OK
                     : FAIL(r->in->context, DATA, "the index %d is there twice: keep one", twice);
}

/* Training files that are all svmlight make one view between them, as wide as any needs. */
static void widen(svmlight_reader *r, view_layout *view)
{
    raw_view *earlier = &r->in->data->views[0];
    if (r->lowest < view->first_index && !r->in->data->settings.given[SET_INDEX_BASE]) {
        for (int64_t e = 0; e < earlier->count; e++)
            earlier->entries[e].column++;
        view->first_index = 0;
        view->width++;
    }
    view->width = GREATEST(view->width, r->highest + 1 - view->first_index);
}

/* A view from another format has no base, so the indices or the flag must show it. */
static graft_status find_base(svmlight_reader *r, const view_layout *view)
{
    reader *in = r->in;
    const char *given = use_setting(in, SET_INDEX_BASE);
    r->first_index = given                           ? *given - '0'
                     : view->first_index != NO_INDEX ? view->first_index
                                                     : r->lowest > 0;
    if (!given && view->first_index == NO_INDEX && r->lowest > 0 && r->highest < view->width)
        return FAIL(in->context, DATA,
                    "%s has neither the index 0 nor %d, so it is unclear which feature of %s each "
                    "index is: pass --index-base 0 or 1",
                    in->path, view->width, view->name);
    if (given && r->lowest < r->first_index)
        return locate(in, FAIL(in->context, DATA, "the index 0, though --index-base is 1"), "line",
                      r->zero_line);
    if (view->first_index == NO_INDEX && r->highest - r->first_index >= view->width)
        return locate(in,
                      FAIL(in->context, DATA, "the index %d, though the view %s has %d features",
                           r->highest, view->name, view->width),
                      "line", r->top_line);
    return GRAFT_OK;
}

static graft_status settle_layout(svmlight_reader *r)
{
    reader *in = r->in;
    graft_data *data = in->data;
    bool is_first = !data->layout.view_count;
    if (is_first) {
        TRY(refuse_table_flags(in));
        TRY(layout_add_view(in->context, &data->layout, "features", false, 0));
        data->layout.views[0].first_index = !setting_is(&data->settings, SET_INDEX_BASE, "0");
    }
    TRY(dataset_settle(in));
    view_layout *view = data->layout.views;
    if (data->layout.view_count != 1 || view->is_text)
        return wrong_views(in, "one view of numbers");
    if (is_first || (view->first_index != NO_INDEX && !data->for_model && !data->earlier &&
                     !data->is_view_file && in->role != GRAFT_ROWS_TEST))
        widen(r, view);
    view->width = GREATEST(view->width, 1);
    return find_base(r, view);
}

static graft_status add_row(svmlight_reader *r, const line *at)
{
    graft_data *data = r->in->data;
    bool is_row;
    TRY(parse_line(r, *at, &is_row));
    for (const entry *e = r->row.entries; e && e < r->row.entries + r->row.count; e++) {
        int32_t column = e->column - r->first_index;
        if (column < 0 || column >= data->layout.views[0].width)
            r->strays += e->value != 0;
        else if (!view_add_number(&data->views[0], column, e->value))
            return OUT_OF_MEMORY(r->in->context);
    }
    return is_row ? dataset_end_row(r->in, (row_names){.label = r->label}) : GRAFT_OK;
}

static graft_status read_rows(svmlight_reader *r, const text_file *file)
{
    reader *in = r->in;
    line at = {0};
    for (bool is_row; next_line(file, &at);)
        TRY(locate(in, parse_line(r, at, &is_row), "line", at.number));
    int64_t lines = at.number;
    TRY(settle_layout(r));
    for (at = (line){0}; next_line(file, &at);) {
        TRY(locate(in, add_row(r, &at), "line", at.number));
        TRY(reading_progress(in, at.number, lines));
    }
    if (r->strays)
        warning(in->context,
                "%s: leaving out %" PRId64 " of its values, whose indices are not among the %d to "
                "%d of training%s",
                in->path, r->strays, r->first_index,
                r->first_index + in->data->layout.views[0].width - 1,
                r->lowest < r->first_index ? "; if it counts from 0 where training counted from 1, "
                                             "pass --index-base 0"
                                           : "");
    return GRAFT_OK;
}

graft_status read_svmlight(reader *in, const text_file *file)
{
    svmlight_reader r = {.in = in, .lowest = INT32_MAX, .highest = -1};
    graft_status status = read_rows(&r, file);
    view_free(&r.row);
    return status;
}
