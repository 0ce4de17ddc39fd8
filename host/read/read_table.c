/* The rows of a table: CSV, TSV or JSON Lines. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "host/data/tokeniser.h"
#include "host/read/columns.h"
#include "host/read/spare_ids.h"

typedef struct {
    reader *in;
    table grid;
    header head;
    column_plan plan;
    int32_t spare_ids[MOST_SPARE_IDS];
    char decimal_mark; // the first that a number had
} table_reader;

/* Beside decimal commas, 1.200 is likely to be twelve hundred. */
static graft_status check_decimal_mark(table_reader *t, const char *cell)
{
    const char *mark = strpbrk(cell, ".,");
    if (mark && !t->decimal_mark)
        t->decimal_mark = *mark;
    if (!mark || *mark == t->decimal_mark)
        return GRAFT_OK;
    return FAIL(t->in->context, DATA,
                "'%.60s' has a '%c', and an earlier number a '%c': use one decimal mark, and no "
                "separator of thousands",
                cell, *mark, t->decimal_mark);
}

static graft_status read_numbers(table_reader *t, int32_t row, const column_list *list,
                                 raw_view *view)
{
    for (int32_t i = 0; i < list->count; i++) {
        double number;
        int32_t column = list->columns[i];
        const char *cell = table_cell(&t->grid, row, column);
        if (!table_number(&t->grid, row, column, &number) || fabs(number) > FLT_MAX)
            return FAIL(t->in->context, DATA,
                        "column %d ('%s') holds '%.60s', which is not a finite number such as "
                        "-1234.5: correct or empty the cell",
                        column + 1, list_at(&t->head.names, column), cell);
        TRY(check_decimal_mark(t, cell));
        if (!view_add_number(view, i, isnan(number) ? NAN : (float)number))
            return OUT_OF_MEMORY(t->in->context);
    }
    return GRAFT_OK;
}

static graft_status read_text(table_reader *t, int32_t row, const column_list *list, raw_view *view)
{
    for (int32_t i = 0; i < list->count; i++) {
        int32_t cell = cell_index(&t->grid, row, list->columns[i]);
        TRY(tokenise(t->in, view, list_at(&t->grid.cells, cell),
                     list_length_at(&t->grid.cells, cell)));
    }
    return GRAFT_OK;
}

static const char *optional_cell(const table *grid, int32_t row, int32_t column)
{
    return column == NO_COLUMN ? NULL : table_cell(grid, row, column);
}

static graft_status read_row(table_reader *t, int32_t row)
{
    graft_data *data = t->in->data;
    const table *grid = &t->grid;
    const naming *names = &t->plan.names;
    for (int32_t v = 0; v < t->plan.view_count; v++)
        TRY((data->layout.views[v].is_text ? read_text : read_numbers)(t, row, &t->plan.views[v],
                                                                       &data->views[v]));
    for (int32_t i = 0; i < names->kept.count; i++) {
        const char *cell = table_cell(grid, row, names->kept.columns[i]);
        if (!keep_cell(&data->kept, cell, strlen(cell)))
            return OUT_OF_MEMORY(t->in->context);
    }
    if (!add_spare_ids(data, grid, row, t->spare_ids))
        return OUT_OF_MEMORY(t->in->context);
    return dataset_end_row(t->in, (row_names){optional_cell(grid, row, names->id),
                                              optional_cell(grid, row, names->label),
                                              optional_cell(grid, row, names->group)});
}

/* As in files that were joined end to end. */
static bool repeats_header(const table *grid, int32_t row)
{
    bool same = grid->has_header && grid->columns > 1;
    for (int32_t column = 0; same && column < grid->columns; column++)
        same = !strcmp(table_cell(grid, row, column), table_cell(grid, 0, column));
    return same;
}

/* A table for a model that was trained on a transposed one is too, unless its header fits. */
static bool has_samples_in_columns(reader *in, const table *grid, dialect form)
{
    const char *given = use_setting(in, SET_TRANSPOSE);
    if (given || !in->data->was_transposed)
        return given && !strcmp(given, "true");
    return !grid->has_header || form.known_names <= 1;
}

/* Mostly numbers, and not 0, 1, 2 and so on, as pandas names columns. */
static bool starts_with_numbers(const table *grid)
{
    int32_t numbers = 0, counting = 0;
    double number, before = NAN;
    for (int32_t column = 0; column < grid->columns; column++)
        if (table_number(grid, 0, column, &number) && !isnan(number)) {
            counting += numbers++ ? number == before + 1 : number == floor(number);
            before = number;
        }
    return 2 * numbers >= grid->columns && counting < numbers;
}

static void check_first_row(reader *in, table *grid, dialect form)
{
    const graft_data *data = in->data;
    bool is_row = grid->has_header && !form.known_names && starts_with_numbers(grid) &&
                  !setting_is(&data->settings, SET_NO_HEADER, "false");
    if (is_row && data->layout.view_count && !data->layout.views[0].columns.count)
        grid->has_header = false; // no name is needed
    else if (is_row)
        warning(in->context, "%s: its header is made of numbers: if it is a row, pass --no-header",
                in->path);
    if (!grid->has_header && form.known_names)
        warning(
            in->context,
            "%s: its first line is read as a row, as --no-header says here or said in training: "
            "if it is a header, pass --no-header=false and name the columns",
            in->path);
}

static void warn_of_total(reader *in, const table *grid)
{
    const char *names = "total,totals,total:,grand total,sum,mean,average",
               *cell = table_cell(grid, grid->rows - 1, 0);
    for (int32_t row = 0; row < grid->rows - 1; row++)
        if (!strcmp(cell, table_cell(grid, row, 0)))
            return;
    for (char name[16]; grid->columns > 1 && next_item(&names, ",", name, sizeof name);)
        if (!strcasecmp(cell, name))
            warning(in->context,
                    "%s: its last line, '%s', is read as a row: if it is none, remove it", in->path,
                    cell);
}

static graft_status parse_delimited(reader *in, const input *from, table *grid)
{
    dialect form;
    use_setting(in, SET_NO_HEADER);
    grid->has_header = !setting_is(&in->data->settings, SET_NO_HEADER, "true");
    TRY(find_dialect(in, &from->text, grid->has_header, from->format == FORMAT_TSV ? '\t' : 0,
                     &form));
    TRY(parse_csv(in, &from->text, form, false, grid));
    if (grid->empty_rows)
        note(in->context, "%s: leaving out %d rows whose cells are all empty", in->path,
             grid->empty_rows);
    if (has_samples_in_columns(in, grid, form))
        return table_transpose(in, grid);
    if (grid->rows) {
        check_first_row(in, grid, form);
        warn_of_total(in, grid);
    }
    return GRAFT_OK;
}

static graft_status read_rows(table_reader *t, const input *from)
{
    reader *in = t->in;
    const table *grid = &t->grid;
    TRY(from->format == FORMAT_JSON_LINES ? parse_json_lines(in, &from->text, &t->grid)
                                          : parse_delimited(in, from, &t->grid));
    if (grid->rows <= grid->has_header)
        return FAIL(in->context, DATA, "%s has no rows%s", in->path,
                    grid->rows ? " below its header" : "");
    TRY(header_read(&t->head, grid));
    TRY(columns_plan(&t->head, grid, &t->plan));
    TRY(find_spare_ids(&t->head, &t->plan.names, t->spare_ids));
    for (int32_t row = grid->has_header; row < grid->rows; row++) {
        if (!repeats_header(grid, row))
            TRY(locate_row(in, read_row(t, row), grid, row));
        TRY(reading_progress(in, row + 1, grid->rows));
    }
    return GRAFT_OK;
}

graft_status read_table(reader *in, input *from)
{
    TRY(text_file_read_rest(in, &from->text));
    table_reader t = {.in = in, .head.in = in};
    graft_status status = read_rows(&t, from);
    columns_free(&t.plan);
    header_free(&t.head);
    table_free(&t.grid);
    return status;
}
