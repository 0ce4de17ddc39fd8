/* The rules of a sample of words, which every back end applies alike. */
#ifndef GRAFT_SAMPLING_H
#define GRAFT_SAMPLING_H

#include <math.h>

#include "kernels/backend.h"

/* The offset of a spare place, which leaves it no probability. */
enum { SPARE_LOGIT = -10000 };

/* Of some words: how many the batches have, and the mass of the others. */
typedef struct {
    int32_t present, mass;
} word_tally;

/* The absent words lie end to end, each as long as its mass times `stretch`, from `shift`. A word
 * is drawn once for each multiple of 2^32 on it. All in integers, so every device draws the same.
 */
typedef struct {
    uint64_t stretch, shift;
} comb;

ON_ANY_DEVICE int32_t is_present(const choose_words_args *a, int64_t word)
{
    return (a->input_starts[word + 1] != a->input_starts[word]) |
           (a->target_starts[word + 1] != a->target_starts[word]);
}

ON_ANY_DEVICE word_tally tally_words(const choose_words_args *a, int64_t first, int64_t end)
{
    word_tally sum = {0, 0};
    for (int64_t word = first; word < end; word++) {
        int32_t present = is_present(a, word);
        sum.present += present;
        sum.mass += (1 - present) * a->masses[word];
    }
    return sum;
}

ON_ANY_DEVICE comb comb_for(const choose_words_args *a, word_tally all, uint32_t bits)
{
    int32_t absent = a->sample.vocabulary - all.present, drawn = a->sample.places - all.present;
    int32_t fewest = a->fewest_drawn < absent ? a->fewest_drawn : absent;
    comb teeth = {absent ? ((uint64_t)(drawn > fewest ? drawn : fewest) << 32) / all.mass : 0,
                  bits};
    return teeth;
}

/* The places that the tallied words take. */
ON_ANY_DEVICE int64_t places_for(comb teeth, word_tally words)
{
    return words.present + (int64_t)((words.mass * teeth.stretch + teeth.shift) >> 32);
}

ON_ANY_DEVICE void fill_place(const word_sample *sample, int64_t place, int64_t word, float offset)
{
    if (place <= sample->places)
        sample->words[place] = (int32_t)word;
    if (place < sample->places)
        sample->offsets[place] = offset;
}

/* Gives their places to the words [first, end), which follow those of the tally. */
ON_ANY_DEVICE void place_words(const choose_words_args *a, comb teeth, word_tally tally,
                               int64_t first, int64_t end)
{
    int64_t place = places_for(teeth, tally);
    for (int64_t word = first; word < end; word++) {
        int32_t present = is_present(a, word), mass = (1 - present) * a->masses[word];
        tally.present += present;
        tally.mass += mass;
        int64_t next = places_for(teeth, tally);
        if (next == place)
            continue;
        float chance = (float)(mass * teeth.stretch) * 0x1p-32F;
        fill_place(&a->sample, place, word, present || chance >= 1 ? 0 : -logf(chance));
        while (++place < next)
            fill_place(&a->sample, place, word, SPARE_LOGIT);
    }
}

/* −1 if the place is spare. */
ON_ANY_DEVICE int32_t word_in(const word_sample *sample, int64_t place)
{
    int32_t word = sample->words[place];
    return word == sample->vocabulary || (place > 0 && word == sample->words[place - 1]) ? -1
                                                                                         : word;
}

/* Of one member's gradient. */
ON_ANY_DEVICE int64_t sampled_size(const rmsprop_words_args *a)
{
    return (a->sample.places + 1L) * a->nodes + a->sample.places;
}

/* The weight that a member's i-th gradient is for, or −1. */
ON_ANY_DEVICE int64_t weight_behind(const rmsprop_words_args *a, int64_t i)
{
    int64_t nodes = a->nodes, b = a->sample.vocabulary * nodes,
            past_w = i - a->sample.places * nodes;
    if (past_w >= 0 && past_w < nodes)
        return b + past_w;
    int64_t word = word_in(&a->sample, past_w < 0 ? i / nodes : past_w - nodes);
    if (word < 0)
        return -1;
    return past_w < 0 ? word * nodes + i % nodes : b + nodes + word;
}

#endif
