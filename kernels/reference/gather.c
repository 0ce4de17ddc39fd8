/* From a corpus to a batch. */
#include <string.h>

#include "kernels/formulas.h"
#include "kernels/reference/reference.h"

/* A counting sort of the entries by column, which keeps the rows in order. */
static void index_columns(const sparse_batch *x)
{
    int32_t *next = x->column_starts + 1; // each column's start moves on to its end
    memset(x->column_starts, 0, ((size_t)x->width + 1) * sizeof *x->column_starts);
    for (int32_t e = 0; e < x->row_starts[x->rows]; e++)
        next[x->columns[e]]++;
    for (int32_t c = 0, start = 0, width = x->width; c < width; c++) {
        int32_t count = next[c];
        next[c] = start;
        start += count;
    }
    for (int32_t r = 0; r < x->rows; r++)
        for (int32_t e = x->row_starts[r]; e < x->row_starts[r + 1]; e++) {
            int32_t place = next[x->columns[e]]++;
            x->column_rows[place] = r;
            x->column_entries[place] = e;
        }
}

void reference_gather_sparse(device *on, const gather_sparse_args *a)
{
    const sparse_batch *x = &a->batch;
    x->row_starts[0] = 0;
    for (int32_t r = 0; r < x->rows; r++) {
        int32_t source = chosen_row(a->choice, r);
        int64_t first = a->corpus.starts[source];
        size_t length = a->corpus.starts[source + 1] - first;
        memcpy(x->columns + x->row_starts[r], a->corpus.columns + first, length * sizeof(int32_t));
        memcpy(x->values + x->row_starts[r], a->corpus.values + first, length * sizeof(float));
        x->sources[r] = source;
        x->row_starts[r + 1] = x->row_starts[r] + (int32_t)length;
    }
    index_columns(x);
}

/* batch[m, r, :] = corpus[chosen row r, m, :] */
void reference_gather_dense(device *on, const gather_dense_args *a)
{
    size_t bytes = (size_t)a->width * 4;
    for (size_t m = 0; m < (size_t)a->members; m++)
        for (int32_t r = 0; r < a->choice.rows; r++) {
            size_t source = chosen_row(a->choice, r);
            memcpy((char *)a->batch + (m * a->choice.rows + r) * bytes,
                   (const char *)a->corpus + (source * a->members + m) * bytes, bytes);
        }
}
