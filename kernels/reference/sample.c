/* From a vocabulary to the few words that a step of the sampled decoder scores. */
#include "kernels/philox.h"
#include "kernels/reference/reference.h"
#include "kernels/sampling.h"

/* The sample has the words of both batches. Its n other places, but at least `fewest_drawn`, go to
 * a systematic draw of the absent words. Every word, present or drawn, gets the offset −log π:
 *
 *   d = min(1, n mass / Σ absent masses)             its chance to be drawn, if it is absent
 *   π = 1 − (1 − d) exp(−mass × entries_per_mass)    its chance to be in a sample
 *
 * If that makes more words than places, the last are left out. */
void reference_choose_words(device *on, const choose_words_args *a)
{
    const word_sample *sample = &a->sample;
    word_tally all = tally_words(a, 0, sample->vocabulary);
    comb teeth = comb_for(a, all, draw(a->stream, 0, *a->step, 0, 0));
    place_words(a, teeth, (word_tally){0}, 0, sample->vocabulary);
    for (int64_t place = places_for(teeth, all); place <= sample->places; place++)
        fill_place(sample, place, sample->vocabulary, SPARE_LOGIT);
}

/* A word's column becomes its place. The order stays, so the rest of the index by column holds. */
void reference_renumber(device *on, const renumber_args *a)
{
    const sparse_batch *x = &a->batch;
    int32_t places = a->sample.places;
    for (int32_t place = 0; place <= places; place++)
        a->column_starts[place] = x->column_starts[a->sample.words[place]];
    for (int32_t place = 0; place <= places; place++) {
        int32_t end = place < places ? a->column_starts[place + 1] : x->column_starts[x->width];
        for (int32_t i = a->column_starts[place]; i < end; i++) {
            int32_t e = x->column_entries[i];
            a->columns[e] = place < places ? place : -1;
            a->values[e] = place < places ? x->values[e] : 0;
        }
    }
}

/* W′[place] = W[word] and c′[place] = c[word] + offset, where a spare place's W and c are 0 */
void reference_gather_words(device *on, const gather_words_args *a)
{
    int64_t nodes = a->whole.inputs;
    for (int64_t m = 0; m < a->members; m++)
        for (int64_t place = 0; place < a->sample.places; place++) {
            int64_t word = word_in(&a->sample, place), from = m * a->whole.stride,
                    to = m * a->sampled.stride;
            for (int64_t j = 0; j < nodes; j++)
                a->sampled.weights[to + place * nodes + j] =
                    word < 0 ? 0 : a->whole.weights[from + word * nodes + j];
            a->sampled.bias[to + place] =
                (word < 0 ? 0 : a->whole.bias[from + word]) + a->sample.offsets[place];
        }
}
