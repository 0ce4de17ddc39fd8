/* How much memory a run will take, worked out before it starts. */
#ifndef GRAFT_FOOTPRINT_H
#define GRAFT_FOOTPRINT_H

#include "host/run/method.h"

/* Of the training rows. */
typedef struct {
    const graft_data *data;
    int64_t rows, labelled;
    int64_t sampled;            // of the others, for the classifiers
    const input_totals *totals; // [inputs]
} census;

/* Decides whether the rows must be streamed, and may have a CPU train fewer members at a time.
 * Refuses a run that fits in no way. */
graft_status fit_in_memory(graft_context *context, const graft_model *model, const census *rows,
                           device *on, bool *streams);

#endif
