/* evolve's concepts as the first layers of views of text or counts.
 *
 * Founders learn from each such view, without labels. Then each member breeds its own layer from
 * them, judging their nodes by the labels that it may see and a linear head's confident guesses. */
#ifndef GRAFT_NURSERY_H
#define GRAFT_NURSERY_H

#include "host/cotrain/coach.h"
#include "host/evolve/denoiser.h"

typedef struct {
    const problem *task;
    int32_t count;       // of those views: 0 unless there are unlabelled rows to learn from
    autoencoder *shapes; // [count]
    int64_t *offsets;    // [count + 1] in `founders`
    float *founders;     // on the device
    denoiser work;
} nursery;

/* Check the arena afterwards. */
nursery nursery_plan(const classroom *room, arena *memory);

/* The phase's number is the place among those views. */
graft_status nursery_plan_phase(nursery *n, phase *now);
void nursery_keep(const nursery *n, const phase *now);

/* Sets those layers in every member's network, and the coach's labels and shares. */
graft_status nursery_breed(const nursery *n, coach *c, bool next_is_last, blocks network);

#endif
