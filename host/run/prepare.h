/* From split data to a model without weights and the problem that will give it them. */
#ifndef GRAFT_PREPARE_H
#define GRAFT_PREPARE_H

#include "host/run/method.h"

/* Chooses the method, resolves its settings, and fits classes and transforms on the training rows.
 */
graft_status prepare_model(graft_context *context, const graft_data *data, graft_model *model);

/* problem.c: scales the training rows and puts them on the arena's device, or as many as fit. The
 * data must outlast the problem. */
graft_status prepare_problem(graft_context *context, const graft_data *data,
                             const graft_model *model, arena *memory, problem *task);

/* All but the test rows. Check the arena afterwards. */
selection training_rows(arena *memory, const graft_data *data);

/* For each of the data's labels, the model's class, or NO_LABEL. Check the arena afterwards. */
int32_t *match_classes(arena *memory, const graft_data *data, const graft_model *model);

#endif
