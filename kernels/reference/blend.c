/* Joining the codes of the views that a row has. */
#include "kernels/formulas.h"
#include "kernels/philox.h"
#include "kernels/reference/reference.h"

/* stack[0] = Σ share(v) code(v),  stack[1 + v] = code(v) */
void reference_blend(device *on, const blend_args *a)
{
    for (int64_t row = 0; row < (int64_t)a->members * a->rows; row++) {
        int64_t r = row % a->rows;
        float *shares = a->shares + row * a->views, *stack = a->stacks + row * a->copies * a->width;
        for (int32_t v = 0; v < a->views; v++)
            shares[v] =
                a->step
                    ? draw_signed_unit(draw(a->stream, row / a->rows, *a->step, a->sources[r], v))
                    : 0;
        share_views(a, a->present + r * a->views, shares);
        for (int32_t j = 0; j < a->width; j++) {
            stack[j] = 0;
            for (int64_t v = 0; v < a->views; v++) {
                float code = a->codes[v * a->view_stride + row * a->width + j];
                stack[j] += shares[v] * code;
                if (a->copies > 1)
                    stack[(1 + v) * a->width + j] = code;
            }
        }
    }
}

/* dcode(v) = share(v) dstack[0] + dstack[1 + v] */
void reference_blend_gradient(device *on, const blend_gradient_args *a)
{
    const blend_args *f = &a->forward;
    for (int64_t row = 0; row < (int64_t)f->members * f->rows; row++) {
        const float *stack = a->stack_gradient + row * f->copies * f->width;
        for (int64_t v = 0; v < f->views; v++)
            for (int32_t j = 0; j < f->width; j++)
                a->code_gradient[v * f->view_stride + row * f->width + j] =
                    f->shares[row * f->views + v] * stack[j] +
                    (f->copies > 1 ? stack[(1 + v) * f->width + j] : 0);
    }
}
