/* A NumPy array as one view of numbers. */
#include <stdlib.h>
#include <string.h>

#include "host/read/blocks.h"
#include "host/read/npy.h"

static bool has_samples_in_columns(reader *in, const npy_array *array)
{
    const char *given = use_setting(in, SET_TRANSPOSE);
    return given ? !strcmp(given, "true")
                 : in->data->was_transposed && array->rows == in->data->layout.views[0].width;
}

static graft_status read_array(reader *in, npy_array *array, block_set *set)
{
    TRY(npy_load(in, array));
    if (npy_has_strings(array))
        return FAIL(in->context, DATA,
                    "%s holds strings: give labels with --labels, and texts a line each", in->path);
    if (needs_labels(in))
        return FAIL(in->context, DATA,
                    "%s has no labels: give them with --%slabels, or pass it after --unlabeled",
                    in->path, in->role == GRAFT_ROWS_TEST && !in->data->for_model ? "test-" : "");
    if (!in->data->layout.view_count)
        TRY(refuse_table_flags(in));
    bool turned = has_samples_in_columns(in, array);
    int64_t width = turned ? array->rows : array->columns;
    set->rows = (int32_t)(turned ? array->columns : array->rows);
    TRY(blocks_add(in, set, "features", false, width));
    TRY(blocks_settle(in, set));
    raw_view *values = &set->blocks->values;
    bool added = true;
    for (int32_t row = 0; added && row < set->rows; row++) {
        for (int32_t j = 0; added && j < width; j++)
            added = view_add_number(values, j,
                                    (float)npy_number(array, turned ? j : row, turned ? row : j));
        added = added && view_end_row(values, row);
    }
    return added ? GRAFT_OK : OUT_OF_MEMORY(in->context);
}

graft_status read_npy(reader *in)
{
    npy_array array = {0};
    block_set set = {0};
    graft_status status = read_array(in, &array, &set);
    free(array.file.buffer);
    if (status == GRAFT_OK)
        status = blocks_append(in, &set);
    blocks_free(&set);
    return status;
}
