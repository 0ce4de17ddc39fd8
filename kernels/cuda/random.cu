/* Initial weights and noise, from cuRAND's Philox. */
#include "kernels/cuda/philox.cuh"
#include "kernels/cuda/threads.cuh"
#include "kernels/formulas.h"

static __global__ void draw_weights(randomise_args a)
{
    int64_t i = my_item();
    if (i >= a.count)
        return;
    uint32_t bits = gpu_draw(a.stream, my_member(), a.tensor, (uint32_t)(i >> 32), (uint32_t)i);
    a.values[my_member() * a.stride + i] = a.limit * draw_signed_unit(bits);
}

void cuda_randomise(device *on, const randomise_args *a)
{
    LAUNCH(on, draw_weights, thread_each(a->count, a->members), BLOCK, *a);
}

static __global__ void mask_entries(corrupt_args a)
{
    const sparse_batch &x = a.batch;
    int32_t r = my_block();
    for (int32_t e = x.row_starts[r] + my_thread(); e < x.row_starts[r + 1]; e += BLOCK) {
        uint32_t bits = gpu_draw(a.stream, my_member(), *a.step, x.sources[r], x.columns[e]);
        a.values[my_member() * x.capacity + e] = bits < a.drop_below ? 0 : a.gain * x.values[e];
    }
}

void cuda_corrupt(device *on, const corrupt_args *a)
{
    LAUNCH(on, mask_entries, block_each(a->batch.rows, a->members), BLOCK, *a);
}

static __global__ void perturb_values(perturb_args a)
{
    int64_t i = my_item(), count = (int64_t)a.rows * a.width;
    if (i >= count)
        return;
    uint32_t bits = gpu_draw(a.stream, my_member(), *a.step, a.sources[i / a.width],
                             a.first_column + i % a.width);
    a.output[my_member() * count + i] =
        perturbed(&a, bits, a.input[my_member() * a.input_stride + i]);
}

void cuda_perturb(device *on, const perturb_args *a)
{
    LAUNCH(on, perturb_values, thread_each((int64_t)a->rows * a->width, a->members), BLOCK, *a);
}
