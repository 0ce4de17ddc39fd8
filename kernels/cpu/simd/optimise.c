/* One pass over the flat block of weights. */
#include "kernels/cpu/simd/functions.h"
#include "kernels/cpu/simd/simd.h"
#include "kernels/formulas.h"

enum { SPAN_WEIGHTS = 2048 };

INLINE void update(const adadelta_args *a, int64_t i, int64_t count)
{
    vector w = load_some(a->weights + i, count), steps = load_some(a->step_squares + i, count);
    vector g = load_some(a->gradient + i, count) + a->decay * w;
    vector gradients = a->rho * load_some(a->gradient_squares + i, count) + (1 - a->rho) * g * g;
    vector delta = g * root((steps + a->epsilon) / (gradients + a->epsilon));
    if (a->best)
        store_some(a->best + i, w, count);
    store_some(a->gradient_squares + i, gradients, count);
    store_some(a->step_squares + i, a->rho * steps + (1 - a->rho) * delta * delta, count);
    store_some(a->weights + i, w - a->rate * delta, count);
}

static void update_span(const void *args, span part)
{
    adadelta_args a = *(const adadelta_args *)args;
    if (a.watches[part.member].state != WATCH_RUNNING)
        return;
    a.rate = current_rate(&a);
    a.best = a.watches[part.member].improved ? a.best : NULL;
    int64_t i = part.member * a.size + part.first, end = part.member * a.size + part.last;
    for (; i + LANES <= end; i += LANES)
        update(&a, i, LANES);
    if (i < end)
        update(&a, i, end - i);
}

void SIMD(adadelta)(device *on, const adadelta_args *a)
{
    parallel_spans(on, (workload){a->members, a->size, SPAN_WEIGHTS, 24}, update_span, a);
}

typedef struct {
    rmsprop_args args;
    rmsprop_factors factors;
} rmsprop_job;

static void rmsprop_span(const void *job, span part)
{
    const rmsprop_args a = ((const rmsprop_job *)job)->args;
    const rmsprop_factors f = ((const rmsprop_job *)job)->factors;
    if (a.watches[part.member].state != WATCH_RUNNING)
        return;
    int64_t end = part.member * a.size + part.last;
    for (int64_t i = part.member * a.size + part.first; i < end; i += LANES) {
        vector g = load_some(a.gradient + i, end - i);
        vector squares = a.rho * load_some(a.gradient_squares + i, end - i) + (1 - a.rho) * g * g;
        vector change = f.rate * g / (root(f.correction * squares) + a.epsilon);
        store_some(a.gradient_squares + i, squares, end - i);
        store_some(a.weights + i, f.kept * load_some(a.weights + i, end - i) - change, end - i);
    }
}

void SIMD(rmsprop)(device *on, const rmsprop_args *a)
{
    parallel_spans(on, (workload){a->members, a->size, SPAN_WEIGHTS, 24}, rmsprop_span,
                   &(rmsprop_job){*a, factors_of(a)});
}
