/* The rows of a CSV or TSV table. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/data/columns.h"
#include "host/data/tokeniser.h"

/* Beside decimal commas, 1.200 is likely to be twelve hundred. */
static graft_status check_decimal_mark(reader *in, const char *cell)
{
    const char *mark = strpbrk(cell, ".,");
    if (mark && !in->decimal_mark)
        in->decimal_mark = *mark;
    if (!mark || *mark == in->decimal_mark)
        return GRAFT_OK;
    return FAIL(in->context, DATA,
                "'%.60s' has a '%c', and an earlier number a '%c': use one decimal mark, and no "
                "separator of thousands",
                cell, *mark, in->decimal_mark);
}

static graft_status read_numbers(reader *in, const table *grid, int32_t row,
                                 const column_list *list, raw_view *view)
{
    for (int32_t i = 0; i < list->count; i++) {
        double number;
        int32_t column = list->columns[i];
        if (!table_number(grid, row, column, &number) || fabs(number) > FLT_MAX)
            return FAIL(in->context, DATA,
                        "column %d holds '%.60s', which is not a finite number such as -1234.5: "
                        "correct or empty the cell",
                        column + 1, table_cell(grid, row, column));
        TRY(check_decimal_mark(in, table_cell(grid, row, column)));
        if (!view_add_number(view, i, isnan(number) ? NAN : (float)number))
            return OUT_OF_MEMORY(in->context);
    }
    return GRAFT_OK;
}

static graft_status read_text(reader *in, const table *grid, int32_t row, const column_list *list,
                              raw_view *view)
{
    for (int32_t i = 0; i < list->count; i++) {
        int32_t cell = cell_index(grid, row, list->columns[i]);
        TRY(tokenise(in, view, list_at(&grid->cells, cell), list_length_at(&grid->cells, cell)));
    }
    return GRAFT_OK;
}

static const char *optional_cell(const table *grid, int32_t row, int32_t column)
{
    return column == NO_COLUMN ? NULL : table_cell(grid, row, column);
}

static graft_status read_row(reader *in, const table *grid, const column_plan *plan, int32_t row)
{
    graft_data *data = in->data;
    row_names names = {optional_cell(grid, row, plan->id), optional_cell(grid, row, plan->label),
                       optional_cell(grid, row, plan->group)};
    if (names.id && !is_utf8(names.id))
        return FAIL(in->context, DATA, "the id is not UTF-8: save the file as UTF-8");
    for (int32_t v = 0; v < plan->view_count; v++)
        TRY((data->layout.views[v].is_text ? read_text : read_numbers)(
            in, grid, row, &plan->views[v], &data->views[v]));
    return dataset_end_row(in, names);
}

/* As in files that were joined end to end. */
static bool repeats_header(const table *grid, const column_plan *plan, int32_t row)
{
    bool same = plan->first_row && grid->columns > 1;
    for (int32_t column = 0; same && column < grid->columns; column++)
        same = !strcmp(table_cell(grid, row, column), table_cell(grid, 0, column));
    return same;
}

static graft_status read_rows(reader *in, const table *grid, const column_plan *plan)
{
    for (int32_t row = plan->first_row; row < grid->rows; row++) {
        graft_status status =
            repeats_header(grid, plan, row) ? GRAFT_OK : read_row(in, grid, plan, row);
        if (status != GRAFT_OK) {
            set_message(in->context, "%s, line %" PRId64 ": %s", in->path, grid->lines[row],
                        graft_message(in->context));
            return status;
        }
        TRY(progress(in->context, "reading", row + 1, grid->rows, NAN));
    }
    return GRAFT_OK;
}

graft_status read_table(reader *in)
{
    table grid;
    column_plan plan = {0};
    in->data->has_table = true;
    graft_status status = table_read(in->context, in->path, &grid);
    if (status == GRAFT_OK)
        status = columns_plan(in, &grid, &plan);
    if (status == GRAFT_OK)
        status = read_rows(in, &grid, &plan);
    columns_free(&plan);
    table_free(&grid);
    return status;
}
