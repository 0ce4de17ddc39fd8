/* One view's non-zero entries, row by row. Each function that adds is false without memory. */
#ifndef GRAFT_RAW_VIEW_H
#define GRAFT_RAW_VIEW_H

#include "host/base/memory.h"
#include "host/base/strings.h"

typedef struct {
    int32_t column; // for text, a word's number in `words`
    float value;    // NaN for an empty cell
} entry;

typedef struct {
    string_set words;
    entry *entries;
    int64_t *ends; // [rows]
    int64_t count, entries_capacity, ends_capacity;
    int64_t *latest; // [words] each word's last entry, to count repeats within a row
    int64_t counted_words, latest_capacity;
    bool *absent; // [marked_rows] rows that their file does not give this view
    int64_t marked_rows, absent_capacity;
    string_list waiting;   // texts that are not yet words
    int32_t *waiting_rows; // [waiting]
    int64_t waiting_capacity;
    bool is_left_out; // by --without
} raw_view;

static inline int64_t row_start(const raw_view *view, int32_t row)
{
    return row ? view->ends[row - 1] : 0;
}

static inline bool is_absent(const raw_view *view, int32_t row)
{
    return row < view->marked_rows && view->absent[row];
}

/* To the row being built. */
bool view_add_number(raw_view *view, int32_t column, float value);
bool view_add_word(raw_view *view, int32_t row, const char *word, size_t length);
bool view_count_word(raw_view *view, int32_t row, entry more);
bool view_mark_absent(raw_view *view, int32_t row);
bool view_end_row(raw_view *view, int32_t row);

/* Adds a whole row, with any words by their spelling. */
bool view_copy_row(raw_view *to, int32_t row, const raw_view *from, int32_t own_row);

/* Sizes an empty view, for the caller to fill. */
bool view_make_room(raw_view *view, int32_t rows, int64_t entries, int64_t marked_rows);

/* About what it takes of memory. */
static inline int64_t view_bytes(const raw_view *view, int32_t rows)
{
    return (view->count + rows) * 8 + set_bytes(&view->words) + list_bytes(&view->waiting);
}

/* Orders entries by column. Returns a column that is there twice, or −1. */
int32_t sort_entries(entry *entries, int64_t count);

/* Makes a row of each of `width` columns. */
bool view_transpose(raw_view *view, int32_t rows, int32_t width);
void view_free(raw_view *view);

#endif
