/* What takes the place of the paper's output layers in the default preset: a self-trained head on
 * words and nodes, whose confident predictions judge the nodes beside the labels. */
#ifndef GRAFT_GUIDE_H
#define GRAFT_GUIDE_H

#include "host/evolve/pool.h"
#include "host/teach/self_training.h"

typedef struct {
    classroom room;
    autoencoder shape;
    findings found;
    int32_t *labels; // [classroom rows] given, or confidently predicted from the newest models
} guide;

graft_status guide_plan(const problem *task, arena *memory, guide *planned);

/* Only the first founders serve: later models have been chosen, or trained, with the labels. */
graft_status guide_cross_validate(guide *g, float *founders);

/* Predicts labels from these models. */
graft_status guide_predict(guide *g, float *blocks);

/* A model's fitness [members] is the mean of its nodes' scores [members, nodes]. */
graft_status guide_score(const guide *g, float *blocks, float *fitness, float *node_scores);

/* Breeds, skipping near-copies. */
graft_status guide_breed(const guide *g, pool *models, float *children);

/* Gives the model its head, priors, estimate and concepts' scores. */
graft_status guide_export(const guide *g, float *blocks, graft_model *model);
void guide_list_state(guide *g, state_list *state);

#endif
