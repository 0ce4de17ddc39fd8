#include "host/data/dataset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void view_free(raw_view *view)
{
    set_free(&view->words);
    free(view->entries);
    free(view->ends);
    free(view->latest);
}

void graft_data_free(graft_data *data)
{
    if (!data)
        return;
    for (int32_t v = 0; data->views && v < data->layout.view_count; v++)
        view_free(&data->views[v]);
    free(data->views);
    free(data->facts);
    free(data->group_column);
    layout_free(&data->layout);
    settings_free(&data->settings);
    list_free(&data->ids);
    list_free(&data->labels);
    set_free(&data->label_keys);
    set_free(&data->groups);
    free(data);
}

int64_t graft_data_rows(const graft_data *data)
{
    return data->rows;
}

const char *graft_data_id(const graft_data *data, int64_t row)
{
    return list_at(&data->ids, (int32_t)row);
}

graft_role graft_data_role(const graft_data *data, int64_t row)
{
    return data->facts[row].role;
}

int64_t graft_data_count(const graft_data *data, graft_role role)
{
    int64_t count = 0;
    for (int32_t row = 0; row < data->rows; row++)
        count += data->facts[row].role == role;
    return count;
}

static graft_status leave_views_out(graft_context *context, graft_data *data)
{
    char name[512], known[512];
    for (const char *names = data->settings.given[SET_WITHOUT]; names;) {
        size_t length = strcspn(names, "\n");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        int32_t v = layout_find(&data->layout, name);
        if (v < 0)
            return FAIL(context, USAGE, "--without: there is no view '%s'; the views are %s", name,
                        layout_summary(&data->layout, known, sizeof known));
        data->views[v].is_left_out = true;
        names = names[length] ? names + length + 1 : NULL;
    }
    for (int32_t v = 0; v < data->layout.view_count; v++)
        if (!data->views[v].is_left_out)
            return GRAFT_OK;
    return FAIL(context, USAGE, "--without leaves no view: keep one");
}

graft_status dataset_settle(reader *in)
{
    graft_data *data = in->data;
    if (data->views)
        return GRAFT_OK;
    if (!data->for_model)
        TRY(layout_select(in->context, &data->layout, data->settings.given[SET_VIEWS]));
    data->views = calloc(data->layout.view_count, sizeof *data->views);
    if (!data->views)
        return OUT_OF_MEMORY(in->context);
    return data->for_model ? leave_views_out(in->context, data) : GRAFT_OK;
}

graft_status wrong_views(reader *in, const char *found)
{
    char views[512];
    return FAIL(in->context, DATA, "%s has %s, but %s %s", in->path, found,
                in->data->for_model ? "the model needs" : "the rows before it have",
                layout_summary(&in->data->layout, views, sizeof views));
}

graft_status refuse_table_flags(reader *in, const char *kind)
{
    static const setting_id flags[] = {SET_TEXT, SET_FEATURES, SET_GROUP};
    for (int32_t i = 0; i < LENGTH(flags); i++)
        if (in->data->settings.given[flags[i]])
            return FAIL(in->context, USAGE, "--%s names columns of a table, and %s is %s",
                        setting_table[flags[i]].shown.name, in->path, kind);
    return GRAFT_OK;
}

bool view_add_number(raw_view *view, int32_t column, float value)
{
    if (value == 0)
        return true;
    if (!RESERVE(view->entries, view->entries_capacity, view->count + 1))
        return false;
    view->entries[view->count++] = (entry){column, value};
    return true;
}

bool view_count_word(raw_view *view, int32_t row, entry more)
{
    if (!RESERVE(view->latest, view->latest_capacity, more.column + 1))
        return false;
    for (; view->counted_words <= more.column; view->counted_words++)
        view->latest[view->counted_words] = -1;
    if (view->latest[more.column] >= row_start(view, row)) {
        view->entries[view->latest[more.column]].value += more.value;
        return true;
    }
    view->latest[more.column] = view->count;
    return view_add_number(view, more.column, more.value);
}

bool view_add_word(raw_view *view, int32_t row, const char *word, size_t length)
{
    int32_t column = set_add(&view->words, word, length);
    return column >= 0 && view_count_word(view, row, (entry){column, 1});
}

size_t label_key_length(const char *label)
{
    size_t sign = label[0] == '-', whole = sign + strspn(label + sign, "0123456789");
    const char *fraction = label + whole;
    if (whole > sign && fraction[0] == '.' && fraction[1] &&
        !fraction[1 + strspn(fraction + 1, "0")])
        return whole;
    return strlen(label);
}

/* `values` has one on each line. */
static bool lists_label(const char *values, const char *label)
{
    size_t key = label_key_length(label);
    while (values) {
        char value[256];
        size_t length = strcspn(values, "\n");
        snprintf(value, sizeof value, "%.*s", (int)length, values);
        if (key == label_key_length(value) && !strncmp(label, value, key))
            return true;
        values = values[length] ? values + length + 1 : NULL;
    }
    return false;
}

static graft_status find_label(reader *in, const char *label, int32_t *number)
{
    graft_data *data = in->data;
    const char *missing = data->settings.given[SET_MISSING_LABEL];
    *number = NO_LABEL;
    if (!label || !*label || in->role == GRAFT_ROWS_UNLABELLED)
        return GRAFT_OK;
    if (lists_label(missing, label))
        return GRAFT_OK;
    if (means_missing(label) && !lists_label(missing, ""))
        return FAIL(in->context, DATA,
                    "the label '%s' could be a class or mean no label: pass --missing-label '%s' "
                    "if such rows are unlabelled, or --missing-label '' if it is a class",
                    label, label);
    if (!is_utf8(label))
        return FAIL(in->context, DATA, "the label is not UTF-8: save it as UTF-8");
    *number = set_add(&data->label_keys, label, label_key_length(label));
    if (*number < 0 || (*number == data->labels.count && !list_add_string(&data->labels, label)))
        return OUT_OF_MEMORY(in->context);
    return GRAFT_OK;
}

static int32_t count_empty_cells(const raw_view *view, int32_t row)
{
    int32_t empty = 0;
    for (int64_t e = row_start(view, row); e < view->ends[row]; e++)
        empty += isnan(view->entries[e].value) != 0;
    return empty;
}

bool lacks_view(const graft_data *data, int32_t view, int32_t row)
{
    const raw_view *raw = &data->views[view];
    int64_t entries = raw->ends[row] - row_start(raw, row);
    return raw->is_left_out || // a text's width is 0
           (entries == data->layout.views[view].width && count_empty_cells(raw, row) == entries);
}

static void count_gaps(reader *in, int32_t row)
{
    bool incomplete = false;
    for (int32_t v = 0; v < in->data->layout.view_count; v++) {
        const view_layout *view = &in->data->layout.views[v];
        if (view->is_text || in->data->views[v].is_left_out)
            continue;
        int32_t empty = count_empty_cells(&in->data->views[v], row);
        incomplete = incomplete || empty == view->width;
        in->empty_cells += empty < view->width ? empty : 0;
    }
    in->incomplete_rows += incomplete;
}

graft_status dataset_end_row(reader *in, row_names names)
{
    graft_data *data = in->data;
    row_facts facts = {.group = NO_GROUP, .read_as = in->role, .role = in->role};
    char number[16];
    if (data->rows == MOST_ROWS)
        return FAIL(in->context, DATA, "there are more than %d rows", MOST_ROWS);
    TRY(find_label(in, names.label, &facts.label));
    if (facts.label == NO_LABEL && in->role == GRAFT_ROWS_TRAINING)
        facts.role = GRAFT_ROWS_UNLABELLED;
    if (names.group && *names.group &&
        (facts.group = set_add(&data->groups, names.group, strlen(names.group))) < 0)
        return OUT_OF_MEMORY(in->context);
    snprintf(number, sizeof number, "%d", data->rows + 1);
    if (!RESERVE(data->facts, data->facts_capacity, data->rows + 1) ||
        !list_add_string(&data->ids, names.id ? names.id : number))
        return OUT_OF_MEMORY(in->context);
    for (int32_t v = 0; v < data->layout.view_count; v++) {
        raw_view *view = &data->views[v];
        if (!RESERVE(view->ends, view->ends_capacity, data->rows + 1))
            return OUT_OF_MEMORY(in->context);
        view->ends[data->rows] = view->count;
    }
    count_gaps(in, data->rows);
    data->facts[data->rows++] = facts;
    return GRAFT_OK;
}

static uint64_t hash_name(uint64_t hash, const string_list *names, int32_t index)
{
    return index < 0 ? hash_bytes(hash, "", 1)
                     : hash_bytes(hash, list_at(names, index), list_length_at(names, index) + 1);
}

uint64_t dataset_fingerprint(const graft_data *data)
{
    uint64_t hash = HASH_START;
    for (int32_t row = 0; row < data->rows; row++) {
        if (data->facts[row].read_as == GRAFT_ROWS_TEST)
            continue;
        hash = hash_name(hash, &data->labels, data->facts[row].label);
        hash = hash_name(hash, &data->groups.list, data->facts[row].group);
        for (int32_t v = 0; v < data->layout.view_count; v++) {
            const raw_view *view = &data->views[v];
            int64_t length = view->ends[row] - row_start(view, row);
            hash = hash_bytes(hash, &length, sizeof length);
            for (int64_t i = row_start(view, row); i < view->ends[row]; i++) {
                const entry *e = &view->entries[i];
                hash = data->layout.views[v].is_text
                           ? hash_name(hash, &view->words.list, e->column)
                           : hash_bytes(hash, &e->column, sizeof e->column);
                hash = hash_bytes(hash, &e->value, sizeof e->value);
            }
        }
    }
    return hash;
}
