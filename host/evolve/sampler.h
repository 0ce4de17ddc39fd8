/* The sampled decoder. A step's candidates are the words of its batch and a draw of the others.
 * They are copied into a small decoder, which the usual operations take, and only they are updated.
 *
 * All members share a step's candidates, which follow from the seed, the phase, the step and the
 * batch: there is no state to save. */
#ifndef GRAFT_SAMPLER_H
#define GRAFT_SAMPLER_H

#include "host/evolve/autoencoder.h"
#include "host/run/supply.h"

typedef struct {
    device *on;
    autoencoder shape; // with the sample's places for its words
    choose_words_args choice;
    sparse_batch input, target; // the supply's, renumbered
    float *blocks;              // [range, shape.size]
} sampler;

static inline bool is_sampled(const sampler *candidates)
{
    return candidates->shape.words > 0;
}

/* The shape of a step's candidates, which has no words if the decoder is to be full. */
autoencoder sampler_shape(const supply *rows, autoencoder whole, const settings *chosen,
                          const phase *now);

/* After the phase's trainer. Check the arena afterwards. */
sampler sampler_plan(const supply *rows, autoencoder shape, phase *now);

/* For the rows that the supply has just gathered. */
void sampler_choose(sampler *candidates, const supply *rows);

/* The candidates' part of some members' decoder, with the logits corrected. */
layer sampler_gather(const sampler *candidates, layer decoder, int32_t members);

/* In place of `trainer_update`, for a gradient of the candidates' shape. */
void sampler_update(const sampler *candidates, const trainer *learner, member_range members);

#endif
