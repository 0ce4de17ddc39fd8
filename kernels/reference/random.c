/* Initial weights and noise. */
#include "kernels/formulas.h"
#include "kernels/philox.h"
#include "kernels/reference/reference.h"

/* values[i] = limit · uniform(−1, 1) */
void reference_randomise(device *on, const randomise_args *a)
{
    for (int32_t m = 0; m < a->members; m++)
        for (int64_t i = 0; i < a->count; i++) {
            uint32_t bits = draw(a->stream, m, a->tensor, (uint32_t)(i >> 32), (uint32_t)i);
            a->values[m * a->stride + i] = a->limit * draw_signed_unit(bits);
        }
}

/* x̃ = 0 where the draw for (member, step, corpus row, column) is below the threshold, else
 * gain x */
void reference_corrupt(device *on, const corrupt_args *a)
{
    const sparse_batch *x = &a->batch;
    for (int64_t m = 0; m < a->members; m++)
        for (int32_t r = 0; r < x->rows; r++)
            for (int32_t e = x->row_starts[r]; e < x->row_starts[r + 1]; e++) {
                uint32_t bits = draw(a->stream, m, *a->step, x->sources[r], x->columns[e]);
                a->values[m * x->capacity + e] = bits < a->drop_below ? 0 : a->gain * x->values[e];
            }
}

/* The same for dense rows, with x̃ = gain x + spread · uniform(−1, 1) where it is not 0 */
void reference_perturb(device *on, const perturb_args *a)
{
    for (int64_t m = 0; m < a->members; m++)
        for (int64_t r = 0; r < a->rows; r++)
            for (int32_t j = 0; j < a->width; j++)
                a->output[(m * a->rows + r) * a->width + j] =
                    perturbed(a, draw(a->stream, m, *a->step, a->sources[r], a->first_column + j),
                              a->input[m * a->input_stride + r * a->width + j]);
}
