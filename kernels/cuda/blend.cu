/* Joining the codes of the views that a row has. */
#include "kernels/cuda/philox.cuh"
#include "kernels/cuda/threads.cuh"
#include "kernels/formulas.h"

static __global__ void find_shares(blend_args a)
{
    int64_t r = my_item();
    if (r >= a.rows)
        return;
    float *shares = a.shares + (my_member() * a.rows + r) * a.views;
    for (int32_t v = 0; v < a.views; v++)
        shares[v] =
            a.step ? draw_signed_unit(gpu_draw(a.stream, my_member(), *a.step, a.sources[r], v))
                   : 0;
    share_views(&a, a.present + r * a.views, shares);
}

static __global__ void stack_codes(blend_args a)
{
    if (my_item() >= (int64_t)a.rows * a.width)
        return;
    int64_t row = my_member() * a.rows + my_item() / a.width, j = my_item() % a.width;
    float *stack = a.stacks + row * a.copies * a.width, mean = 0;
    for (int64_t v = 0; v < a.views; v++) {
        float code = a.codes[v * a.view_stride + row * a.width + j];
        mean += a.shares[row * a.views + v] * code;
        if (a.copies > 1)
            stack[(1 + v) * a.width + j] = code;
    }
    stack[j] = mean;
}

void cuda_blend(device *on, const blend_args *a)
{
    LAUNCH(on, find_shares, thread_each(a->rows, a->members), BLOCK, *a);
    LAUNCH(on, stack_codes, thread_each((int64_t)a->rows * a->width, a->members), BLOCK, *a);
}

static __global__ void spread_gradient(blend_gradient_args a)
{
    const blend_args &f = a.forward;
    if (my_item() >= (int64_t)f.rows * f.width)
        return;
    int64_t row = my_member() * f.rows + my_item() / f.width, j = my_item() % f.width;
    const float *stack = a.stack_gradient + row * f.copies * f.width;
    for (int64_t v = 0; v < f.views; v++)
        a.code_gradient[v * f.view_stride + row * f.width + j] =
            f.shares[row * f.views + v] * stack[j] +
            (f.copies > 1 ? stack[(1 + v) * f.width + j] : 0);
}

void cuda_blend_gradient(device *on, const blend_gradient_args *a)
{
    const blend_args &f = a->forward;
    LAUNCH(on, spread_gradient, thread_each((int64_t)f.rows * f.width, f.members), BLOCK, *a);
}
