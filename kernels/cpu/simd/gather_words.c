/* Copying a sample's words out of a decoder. */
#include "kernels/cpu/simd/simd.h"
#include "kernels/sampling.h"

static void gather_places(const void *args, span places)
{
    const gather_words_args a = *(const gather_words_args *)args;
    int64_t nodes = a.whole.inputs, from = places.member * a.whole.stride,
            to = places.member * a.sampled.stride;
    const float *w = a.whole.weights + from;
    for (int64_t k = places.first; k < places.last; k++) {
        int64_t word = word_in(&a.sample, k);
        prefetch(w + a.sample.words[least(k + WORDS_AHEAD, places.last)] * nodes, nodes);
        for (int64_t j = 0; j < nodes; j += LANES)
            store_some(a.sampled.weights + to + k * nodes + j,
                       word < 0 ? splat(0) : load_some(w + word * nodes + j, nodes - j), nodes - j);
        a.sampled.bias[to + k] = (word < 0 ? 0 : a.whole.bias[from + word]) + a.sample.offsets[k];
    }
}

void SIMD(gather_words)(device *on, const gather_words_args *a)
{
    parallel_spans(on, (workload){a->members, a->sample.places, 256, 8L * a->whole.inputs},
                   gather_places, a);
}
