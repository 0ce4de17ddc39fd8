#include "host/read/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

graft_status table_add_cell(graft_context *context, table *grid, const char *text, size_t length)
{
    trim(&text, &length);
    if (grid->cells.count == INT32_MAX)
        return FAIL(context, DATA, "there are more than %d cells: split the file", INT32_MAX);
    return list_add(&grid->cells, text, length) ? GRAFT_OK : OUT_OF_MEMORY(context);
}

graft_status table_end_row(graft_context *context, table *grid, int64_t line_number)
{
    if (!RESERVE(grid->lines, grid->lines_capacity, grid->rows + 1))
        return OUT_OF_MEMORY(context);
    grid->lines[grid->rows++] = line_number;
    return GRAFT_OK;
}

static graft_status add_columns_as_rows(graft_context *context, const table *from, table *to)
{
    for (int32_t column = 0; column < from->columns; column++) {
        for (int32_t row = 0; row < from->rows; row++) {
            int32_t cell = cell_index(from, row, column);
            TRY(table_add_cell(context, to, list_at(&from->cells, cell),
                               list_length_at(&from->cells, cell)));
        }
        TRY(table_end_row(context, to, column + 1));
    }
    return GRAFT_OK;
}

graft_status table_transpose(reader *in, table *grid)
{
    table turned = {.columns = grid->rows,
                    .has_header = grid->has_header,
                    .has_decimal_commas = grid->has_decimal_commas,
                    .is_transposed = true};
    if (grid->rows > MOST_COLUMNS)
        return FAIL(in->context, DATA, "%s has more than %d lines to make columns of", in->path,
                    MOST_COLUMNS);
    graft_status status = add_columns_as_rows(in->context, grid, &turned);
    table_free(grid);
    *grid = turned;
    return status;
}

void table_free(table *grid)
{
    list_free(&grid->cells);
    set_free(&grid->keys);
    list_free(&grid->names);
    free(grid->lines);
}

graft_status locate_row(reader *in, graft_status status, const table *grid, int32_t row)
{
    return locate(in, status, grid->is_transposed ? "column" : "line", grid->lines[row]);
}

bool table_number(const table *grid, int32_t row, int32_t column, double *number)
{
    const char *cell = table_cell(grid, row, column);
    char plain[64];
    size_t minus = *cell == *"−" && !strncmp(cell, "−", strlen("−")) ? strlen("−") : 0;
    if ((minus || (grid->has_decimal_commas && strchr(cell, ','))) &&
        snprintf(plain, sizeof plain, "%s%s", minus ? "-" : "", cell + minus) < (int)sizeof plain) {
        if (grid->has_decimal_commas && strchr(plain, ','))
            *strchr(plain, ',') = '.';
        return parse_number(plain, number);
    }
    if (parse_number(cell, number))
        return true;
    *number = !strcasecmp(cell, "true") ? 1 : !strcasecmp(cell, "false") ? 0 : NAN;
    return !isnan(*number) || !*cell || means_missing(cell);
}
