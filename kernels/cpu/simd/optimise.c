/* One pass over the flat block of weights. */
#include "kernels/cpu/simd/functions.h"
#include "kernels/cpu/simd/simd.h"
#include "kernels/formulas.h"
#include "kernels/sampling.h"

enum { SPAN_WEIGHTS = 2048, SPAN_WORDS = 256 };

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
    rmsprop_words_args args; // without a sample, for all the weights
    rmsprop_factors factors;
} rmsprop_job;

INLINE void rmsprop_run(const rmsprop_args *a, rmsprop_factors f, int64_t first,
                        const float *gradient, int64_t count)
{
    float *weights = a->weights + first, *gradient_squares = a->gradient_squares + first;
    for (int64_t i = 0; i < count; i += LANES) {
        vector g = load_some(gradient + i, count - i);
        vector squares =
            f.remembered * load_some(gradient_squares + i, count - i) + (1 - a->rho) * g * g;
        vector change = f.rate * g / (root(f.correction * squares) + a->epsilon);
        store_some(gradient_squares + i, squares, count - i);
        store_some(weights + i, f.kept * load_some(weights + i, count - i) - change, count - i);
    }
}

static void rmsprop_span(const void *args, span part)
{
    const rmsprop_job job = *(const rmsprop_job *)args;
    const rmsprop_args *a = &job.args.update;
    int64_t first = part.member * a->size + part.first;
    if (a->watches[part.member].state == WATCH_RUNNING)
        rmsprop_run(a, job.factors, first, a->gradient + first, part.last - part.first);
}

void SIMD(rmsprop)(device *on, const rmsprop_args *a)
{
    parallel_spans(on, (workload){a->members, a->size, SPAN_WEIGHTS, 24}, rmsprop_span,
                   &(rmsprop_job){{.update = *a}, factors_of(a)});
}

static void rmsprop_places(const void *args, span places)
{
    const rmsprop_job job = *(const rmsprop_job *)args;
    const rmsprop_args *a = &job.args.update;
    const word_sample *sample = &job.args.sample;
    if (a->watches[places.member].state != WATCH_RUNNING)
        return;
    int64_t nodes = job.args.nodes, w = places.member * a->size, b = w + sample->vocabulary * nodes,
            c = b + nodes;
    const float *dw = a->gradient + places.member * sampled_size(&job.args),
                *db = dw + sample->places * nodes, *dc = db + nodes;
    if (places.first == 0)
        rmsprop_run(a, job.factors, b, db, nodes);
    for (int64_t k = places.first; k < places.last; k++) {
        int64_t word = word_in(sample, k),
                next = sample->words[least(k + WORDS_AHEAD, places.last)];
        prefetch(a->weights + w + next * nodes, nodes);
        prefetch(a->gradient_squares + w + next * nodes, nodes);
        if (word >= 0) {
            rmsprop_factors f = catch_up(job.factors, sample->offsets[k]);
            rmsprop_run(a, f, w + word * nodes, dw + k * nodes, nodes);
            rmsprop_weight(a, f, c + word, dc[k]);
        }
    }
}

void SIMD(rmsprop_words)(device *on, const rmsprop_words_args *a)
{
    parallel_spans(on, (workload){a->update.members, a->sample.places, SPAN_WORDS, 24L * a->nodes},
                   rmsprop_places, &(rmsprop_job){*a, factors_of(&a->update)});
}
