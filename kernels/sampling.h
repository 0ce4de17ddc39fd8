/* The rules of a sample of words, which every back end applies alike. */
#ifndef GRAFT_SAMPLING_H
#define GRAFT_SAMPLING_H

#include <math.h>

#include "kernels/backend.h"
#include "kernels/formulas.h"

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

/* That a word is in a sample, whether by its batch or by the draw. */
ON_ANY_DEVICE float chance_of(const choose_words_args *a, comb teeth, int64_t word)
{
    float mass = (float)a->masses[word], drawn = mass * (float)teeth.stretch * 0x1p-32F;
    return drawn >= 1 ? 1 : drawn - (1 - drawn) * expm1f(-mass * a->entries_per_mass);
}

/* Gives their places to the words [first, end), which follow those of the tally. */
ON_ANY_DEVICE void place_words(const choose_words_args *a, comb teeth, word_tally tally,
                               int64_t first, int64_t end)
{
    int64_t place = places_for(teeth, tally);
    for (int64_t word = first; word < end; word++) {
        int32_t present = is_present(a, word);
        tally.present += present;
        tally.mass += (1 - present) * a->masses[word];
        int64_t next = places_for(teeth, tally);
        if (next == place)
            continue;
        fill_place(&a->sample, place, word, -logf(chance_of(a, teeth, word)));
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

/* A word makes up for the steps that it usually misses between two samples. */
ON_ANY_DEVICE rmsprop_factors catch_up(rmsprop_factors f, float offset)
{
    float steps = expf(offset);
    f.kept = powf(fmaxf(f.kept, 0), steps);
    f.remembered = powf(f.remembered, steps);
    return f;
}

/* Applies a member's i-th gradient, which is for W, b or c. */
ON_ANY_DEVICE void rmsprop_sampled_weight(const rmsprop_words_args *a, rmsprop_factors f,
                                          int64_t member, int64_t i)
{
    int64_t nodes = a->nodes, past_w = i - a->sample.places * nodes, w = member * a->update.size,
            b = w + a->sample.vocabulary * nodes;
    float g = a->update.gradient[member * sampled_size(a) + i];
    if (past_w >= 0 && past_w < nodes) {
        rmsprop_weight(&a->update, f, b + past_w, g);
        return;
    }
    int64_t place = past_w < 0 ? i / nodes : past_w - nodes, word = word_in(&a->sample, place);
    if (word >= 0)
        rmsprop_weight(&a->update, catch_up(f, a->sample.offsets[place]),
                       past_w < 0 ? w + word * nodes + i % nodes : b + nodes + word, g);
}

#endif
