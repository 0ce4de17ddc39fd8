#include "host/data/raw_view.h"

#include <stdlib.h>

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

bool view_mark_absent(raw_view *view, int32_t row)
{
    if (!RESERVE(view->absent, view->absent_capacity, row + 1))
        return false;
    for (; view->marked_rows <= row; view->marked_rows++)
        view->absent[view->marked_rows] = view->marked_rows == row;
    return true;
}

bool view_end_row(raw_view *view, int32_t row)
{
    if (!RESERVE(view->ends, view->ends_capacity, row + 1))
        return false;
    view->ends[row] = view->count;
    return true;
}

bool view_copy_row(raw_view *to, int32_t row, const raw_view *from, int32_t own_row)
{
    const string_list *words = &from->words.list;
    for (int64_t e = row_start(from, own_row); e < from->ends[own_row]; e++) {
        entry item = from->entries[e];
        if (words->count)
            item.column = set_add(&to->words, list_at(words, item.column),
                                  list_length_at(words, item.column));
        if (item.column < 0 || !view_add_number(to, item.column, item.value))
            return false;
    }
    return (!is_absent(from, own_row) || view_mark_absent(to, row)) && view_end_row(to, row);
}

bool view_make_room(raw_view *view, int32_t rows, int64_t entries, int64_t marked_rows)
{
    view->count = entries;
    view->marked_rows = marked_rows;
    return RESERVE(view->ends, view->ends_capacity, rows) &&
           RESERVE(view->entries, view->entries_capacity, entries) &&
           RESERVE(view->absent, view->absent_capacity, marked_rows);
}

static int by_column(const void *a, const void *b)
{
    return ((const entry *)a)->column - ((const entry *)b)->column;
}

int32_t sort_entries(entry *entries, int64_t count)
{
    int64_t rising = 1;
    while (rising < count && entries[rising].column > entries[rising - 1].column)
        rising++;
    if (rising >= count)
        return -1;
    qsort(entries, count, sizeof *entries, by_column);
    for (int64_t i = 1; i < count; i++)
        if (entries[i].column == entries[i - 1].column)
            return entries[i].column;
    return -1;
}

bool view_transpose(raw_view *view, int32_t rows, int32_t width)
{
    raw_view turned = {.entries = calloc(view->count + 1, sizeof(entry)),
                       .ends = calloc(width + 1L, sizeof(int64_t)),
                       .count = view->count,
                       .entries_capacity = view->count,
                       .ends_capacity = width};
    if (!turned.entries || !turned.ends) {
        view_free(&turned);
        return false;
    }
    for (int64_t e = 0; e < view->count; e++)
        turned.ends[view->entries[e].column + 1]++;
    for (int32_t column = 0; column < width; column++) // starts, until the rows are filled
        turned.ends[column + 1] += turned.ends[column];
    for (int32_t row = 0; row < rows; row++)
        for (int64_t e = row_start(view, row); e < view->ends[row]; e++)
            turned.entries[turned.ends[view->entries[e].column]++] =
                (entry){row, view->entries[e].value};
    view_free(view);
    *view = turned;
    return true;
}

void view_free(raw_view *view)
{
    set_free(&view->words);
    free(view->entries);
    free(view->ends);
    free(view->latest);
    free(view->absent);
    list_free(&view->waiting);
    free(view->waiting_rows);
    *view = (raw_view){0};
}
