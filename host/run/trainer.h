/* A flat block of weights for each member, trained and watched on the device. */
#ifndef GRAFT_TRAINER_H
#define GRAFT_TRAINER_H

#include "host/base/memory.h"
#include "host/run/state.h"

typedef struct {
    /* The caller's to set */
    int32_t members, steps, most_rows;
    int64_t size; // of one member's block
    float rate, decay;
    float rmsprop_epsilon; // 0 for AdaDelta; RMSprop always anneals, and keeps no best
    int32_t patience;
    bool keeps_best;
    bool anneals;  // the rate falls to 0 by the last step
    int32_t range; // members in a call; 0 for as many as the device likes

    device *on;
    float *weights, *gradient_squares, *step_squares, *best; // [members, size]
    float *gradient;                                         // [range, size]
    float *row_losses;                                       // [range, most_rows]
    float *curve;                                            // [members, steps]
    watch *watches;                                          // [members]
    uint32_t *step;
    watch *seen; // the host's copy, from its last look
} trainer;

typedef struct {
    int32_t first, count;
} member_range;

void trainer_plan(arena *memory, trainer *learner);

/* Moves on from {0} to each range with a member that was running at the last look. */
bool next_members(const trainer *learner, member_range *members);

/* A layer that starts at `offset` in each block: [inputs × outputs] weights, then the bias. */
layer layer_at(float *blocks, int64_t size, int64_t offset, int32_t inputs, int32_t outputs);

static inline float *weights_of(const trainer *learner, member_range members)
{
    return learner->weights + members.first * learner->size;
}

/* Xavier's uniform weights, for every member of the layer. */
void randomise_layer(device *on, layer weights, int32_t members, draw_stream stream,
                     uint32_t tensor_number);

/* Records scale × Σ row_losses as the loss of the weights as they are now. */
void trainer_judge(const trainer *learner, member_range members, int32_t rows, float scale);

/* Keeps those weights if they are the best so far, and changes them. */
void trainer_update(const trainer *learner, member_range members);

/* Waits for the device. WATCH_DIVERGED if any member has, else WATCH_RUNNING if any is. */
int trainer_look(const trainer *learner);

/* The members' mean loss at the last look. */
double trainer_loss(const trainer *learner);

/* The members' mean loss, `steps_per_point` steps at a time. A member that has stopped counts with
 * its last loss. Check the arena afterwards. */
float *trainer_curve(arena *memory, const trainer *learner, int32_t steps_per_point,
                     int32_t *points);

void trainer_list_state(const trainer *learner, state_list *state);

/* Copies `count` floats for each member between blocks of different sizes. */
void copy_members(device *on, int32_t members, int64_t count, float *to, int64_t to_stride,
                  const float *from, int64_t from_stride);

#endif
