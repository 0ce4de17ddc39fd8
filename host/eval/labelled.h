/* What scores and probes start from: labelled rows, and a finite output for them. */
#ifndef GRAFT_LABELLED_H
#define GRAFT_LABELLED_H

#include "host/data/transform.h"

/* Those of a role that have a label. Check the arena afterwards. */
selection labelled_rows(arena *memory, const graft_data *data, graft_role role);

/* Refuses a model's output that has a NaN or an infinity. */
graft_status check_finite(graft_context *context, const float *output, int64_t count);

#endif
