#include "host/eval/labelled.h"

#include <math.h>

selection labelled_rows(arena *memory, const graft_data *data, graft_role role)
{
    int32_t *rows = ON_HOST(memory, int32_t, data->rows), count = 0;
    for (int32_t row = 0; rows && row < data->rows; row++)
        if (data->facts[row].role == role && data->facts[row].label != NO_LABEL)
            rows[count++] = row;
    return (selection){.data = data, .rows = rows, .count = count};
}

graft_status check_finite(graft_context *context, const float *output, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(output[i]))
            return FAIL(context, DIVERGED,
                        "the model's output overflows on these rows: train it with a lower rate");
    return GRAFT_OK;
}
