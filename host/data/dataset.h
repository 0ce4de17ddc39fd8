/* Rows as they were read: word counts and raw numbers, ids, labels and roles. */
#ifndef GRAFT_DATASET_H
#define GRAFT_DATASET_H

#include "host/base/memory.h"
#include "host/data/layout.h"

enum { NO_LABEL = -1, NO_GROUP = -1, MOST_ROWS = 2000000000 };

typedef struct {
    int32_t column; // for text, a word's number in `words`
    float value;    // NaN for an empty cell
} entry;

/* One view's non-zero entries, row by row. */
typedef struct {
    string_set words;
    entry *entries;
    int64_t *ends; // [rows]
    int64_t count, entries_capacity, ends_capacity;
    int64_t *latest; // [words] each word's last entry, to count repeats within a row
    int64_t counted_words, latest_capacity;
    bool is_left_out; // by --without
} raw_view;

typedef struct {
    int32_t label; // in `labels`; it stays when a split hides it
    int32_t group;
    graft_role read_as, role;
} row_facts;

struct graft_data {
    layout layout;
    settings settings; // of columns and splits, as they were when the data was made
    char *group_column;
    bool for_model, is_split, has_table, has_matlab_file;
    int32_t rows;
    raw_view *views; // once the layout is settled
    row_facts *facts;
    int64_t facts_capacity;
    string_list ids, labels; // labels as first spelled
    string_set label_keys, groups;
};

/* ---- For readers */

/* One file or folder being read. */
typedef struct {
    graft_context *context;
    graft_data *data;
    const char *path;
    graft_role role;
    int64_t invalid_documents; // with bytes that are not UTF-8
    int64_t empty_cells;       // in views that their rows have
    int64_t incomplete_rows;   // that lack a view of numbers
    char decimal_mark;         // the first that a number had
} reader;

graft_status read_folder(reader *in);
graft_status read_table(reader *in);
graft_status read_matlab(reader *in);

/* Call when the layout is complete. The first call applies --views. */
graft_status dataset_settle(reader *in);

/* For a file whose views are not the data's. */
graft_status wrong_views(reader *in, const char *found);

/* For the first input, if it is not a table. `kind` is such as "a folder". */
graft_status refuse_table_flags(reader *in, const char *kind);

/* Entries of the row being built. False without memory. */
bool view_add_number(raw_view *view, int32_t column, float value);
bool view_add_word(raw_view *view, int32_t row, const char *word, size_t length);
bool view_count_word(raw_view *view, int32_t row, entry more);
void view_free(raw_view *view);

/* Any of these may be NULL; the id is then the row's number. */
typedef struct {
    const char *id, *label, *group;
} row_names;

/* Ends the row in every view. The message of a failure does not say where the row is. */
graft_status dataset_end_row(reader *in, row_names names);

/* ---- For the rest */

static inline int64_t row_start(const raw_view *view, int32_t row)
{
    return row ? view->ends[row - 1] : 0;
}

/* A row lacks a view whose numbers are all empty, or whose text has no word. Zeros are numbers. */
bool lacks_view(const graft_data *data, int32_t view, int32_t row);

/* How much of a label tells it from others: "1.0" is "1". */
size_t label_key_length(const char *label);

/* A hash of all that was read for training: values, labels and groups, but not ids or paths. */
uint64_t dataset_fingerprint(const graft_data *data);

#endif
