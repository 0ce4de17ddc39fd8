/* Some steps of training on one block of weights. */
#ifndef GRAFT_PHASE_H
#define GRAFT_PHASE_H

#include "host/base/context.h"
#include "host/run/batches.h"
#include "host/run/trainer.h"

typedef struct phase phase;

/* Queues a step's work. A device may replay it for any step with as many rows, so whatever else
 * changes between steps must be read from the device's memory. */
typedef void step_function(void *run, phase *now, row_choice rows);

typedef struct {
    bool has_run;
    recording *recorded;
} step_kind;

/* For rows that are streamed. */
typedef struct {
    void *self;
    void (*load)(void *self, int64_t step); // puts the step's rows where the schedule says
    graft_status (*status)(void *self);
} row_feed;

struct phase {
    int32_t number;
    char name[160];
    arena memory; // lasts as long as the phase
    trainer learner;
    schedule rows;
    row_feed feed;           // optional
    int32_t steps_per_point; // of the history's losses
    float score;             // NaN unless the method's `end_phase` sets it
    /* Optional: called before the first step that is queued of each epoch, whose order is set. */
    void (*start_epoch)(void *run, phase *now, int64_t epoch);
    int64_t epochs_started;
    step_kind kinds[2]; // with a whole batch, and with an epoch's shorter last one
};

/* Queues the step with this number, and advances the device's count. */
void phase_step(phase *now, step_function *work, void *run, int64_t step);

/* Waits for the device. The first failure of that, of the phase's memory or of its feed. */
graft_status phase_status(graft_context *context, const phase *now);
void phase_free(phase *now);

#endif
