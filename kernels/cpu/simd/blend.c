/* Joining the codes of the views that a row has. */
#include "kernels/cpu/simd/simd.h"
#include "kernels/formulas.h"
#include "kernels/philox.h"

static void blend_rows(const void *args, span rows)
{
    const blend_args a = *(const blend_args *)args;
    for (int64_t r = rows.first; r < rows.last; r++) {
        int64_t row = rows.member * a.rows + r;
        float *shares = a.shares + row * a.views, *stack = a.stacks + row * a.copies * a.width;
        for (int32_t v = 0; v < a.views; v++)
            shares[v] =
                a.step ? draw_signed_unit(draw(a.stream, rows.member, *a.step, a.sources[r], v))
                       : 0;
        share_views(&a, a.present + r * a.views, shares);
        for (int64_t j = 0; j < a.width; j += LANES) {
            vector mean = splat(0);
            for (int64_t v = 0; v < a.views; v++) {
                vector code =
                    load_some(a.codes + v * a.view_stride + row * a.width + j, a.width - j);
                mean += shares[v] * code;
                if (a.copies > 1)
                    store_some(stack + (1 + v) * a.width + j, code, a.width - j);
            }
            store_some(stack + j, mean, a.width - j);
        }
    }
}

static workload work_of(const blend_args *a)
{
    return (workload){a->members, a->rows, 8, (8L * a->width + 500) * a->views};
}

void SIMD(blend)(device *on, const blend_args *a)
{
    parallel_spans(on, work_of(a), blend_rows, a);
}

static void spread_rows(const void *args, span rows)
{
    const blend_gradient_args *a = args;
    const blend_args f = a->forward;
    for (int64_t r = rows.first; r < rows.last; r++) {
        int64_t row = rows.member * f.rows + r;
        const float *stack = a->stack_gradient + row * f.copies * f.width;
        for (int64_t v = 0; v < f.views; v++)
            for (int64_t j = 0; j < f.width; j += LANES) {
                vector g = f.shares[row * f.views + v] * load_some(stack + j, f.width - j);
                if (f.copies > 1)
                    g += load_some(stack + (1 + v) * f.width + j, f.width - j);
                store_some(a->code_gradient + v * f.view_stride + row * f.width + j, g,
                           f.width - j);
            }
    }
}

void SIMD(blend_gradient)(device *on, const blend_gradient_args *a)
{
    parallel_spans(on, work_of(&a->forward), spread_rows, a);
}
