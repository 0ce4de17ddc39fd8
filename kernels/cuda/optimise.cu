/* The end of a step: judge the loss, update the weights, count the step. Nothing is read back. */
#include "kernels/cuda/threads.cuh"
#include "kernels/formulas.h"
#include "kernels/sampling.h"

static __global__ void record_round(judge_args a)
{
    int64_t m = my_member();
    float sum = 0;
    for (int32_t r = my_thread(); r < a.rows; r += BLOCK)
        sum += a.row_losses[m * a.rows + r];
    sum = block_sum(sum);
    if (my_thread() == 0)
        watch_round(&a.watches[m], a.curve + m * a.curve_length, a.scale * sum, a.patience);
}

void cuda_judge(device *on, const judge_args *a)
{
    LAUNCH(on, record_round, block_each(1, a->members), BLOCK, *a);
}

static __device__ void update(const adadelta_args &a, float rate, float gradient, float &weight,
                              float &gradient_square, float &step_square)
{
    float g = gradient + a.decay * weight;
    gradient_square = a.rho * gradient_square + (1 - a.rho) * g * g;
    float delta = g * sqrtf(step_square + a.epsilon) * rsqrtf(gradient_square + a.epsilon);
    step_square = a.rho * step_square + (1 - a.rho) * delta * delta;
    weight -= rate * delta;
}

static __device__ void update_four(const adadelta_args &a, float rate, bool is_best, int64_t i)
{
    float4 g = *(const float4 *)(a.gradient + i), w = *(float4 *)(a.weights + i);
    float4 gg = *(float4 *)(a.gradient_squares + i), ss = *(float4 *)(a.step_squares + i);
    if (is_best)
        *(float4 *)(a.best + i) = w;
    update(a, rate, g.x, w.x, gg.x, ss.x);
    update(a, rate, g.y, w.y, gg.y, ss.y);
    update(a, rate, g.z, w.z, gg.z, ss.z);
    update(a, rate, g.w, w.w, gg.w, ss.w);
    *(float4 *)(a.weights + i) = w;
    *(float4 *)(a.gradient_squares + i) = gg;
    *(float4 *)(a.step_squares + i) = ss;
}

/* A thread takes 16 aligned bytes of each array. Those at a member's ends may be partly another's.
 */
static __global__ void adadelta_step(adadelta_args a, bool is_aligned)
{
    const watch &member = a.watches[my_member()];
    int64_t first = my_member() * a.size, end = first + a.size, mine = (first / 4 + my_item()) * 4;
    if (member.state != WATCH_RUNNING)
        return;
    float rate = current_rate(&a);
    bool is_best = a.best && member.improved;
    if (is_aligned && mine >= first && mine + 4 <= end)
        return update_four(a, rate, is_best, mine);
    for (int64_t i = mine < first ? first : mine; i < mine + 4 && i < end; i++) {
        if (is_best)
            a.best[i] = a.weights[i];
        update(a, rate, a.gradient[i], a.weights[i], a.gradient_squares[i], a.step_squares[i]);
    }
}

void cuda_adadelta(device *on, const adadelta_args *a)
{
    uintptr_t addresses = (uintptr_t)a->gradient | (uintptr_t)a->weights | (uintptr_t)a->best |
                          (uintptr_t)a->gradient_squares | (uintptr_t)a->step_squares;
    LAUNCH(on, adadelta_step, thread_each(pieces(a->size, 4) + 1, a->members), BLOCK, *a,
           addresses % sizeof(float4) == 0);
}

static __global__ void rmsprop_step(rmsprop_args a)
{
    int64_t i = my_member() * a.size + my_item();
    if (my_item() < a.size && a.watches[my_member()].state == WATCH_RUNNING)
        rmsprop_weight(&a, factors_of(&a), i, a.gradient[i]);
}

void cuda_rmsprop(device *on, const rmsprop_args *a)
{
    LAUNCH(on, rmsprop_step, thread_each(a->size, a->members), BLOCK, *a);
}

static __global__ void rmsprop_words_step(rmsprop_words_args a)
{
    if (my_item() < sampled_size(&a) && a.update.watches[my_member()].state == WATCH_RUNNING)
        rmsprop_sampled_weight(&a, factors_of(&a.update), my_member(), my_item());
}

void cuda_rmsprop_words(device *on, const rmsprop_words_args *a)
{
    LAUNCH(on, rmsprop_words_step, thread_each(sampled_size(a), a->update.members), BLOCK, *a);
}

static __global__ void count_step(advance_args a)
{
    ++*a.step;
}

void cuda_advance(device *on, const advance_args *a)
{
    LAUNCH(on, count_step, 1, 1, *a);
}

cudaError_t cuda_find_code(int *architecture)
{
    cudaFuncAttributes attributes = {};
    cudaError_t result = cudaFuncGetAttributes(&attributes, (const void *)count_step);
    *architecture = attributes.ptxVersion;
    return result;
}
