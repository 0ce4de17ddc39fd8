/* The paper's output layers: softmax regressions on the standardised codes of the labelled rows. */
#ifndef GRAFT_HEADS_H
#define GRAFT_HEADS_H

#include "host/evolve/autoencoder.h"

/* The labelled rows, dealt into the heads' parts. All on the host. */
typedef struct {
    const problem *task;
    autoencoder shape;
    int32_t heads;
    int32_t *labels, *parts; // [labelled rows]
} examiner;

graft_status examiner_plan(const problem *task, arena *memory, examiner *exam);

/* A fitness is the mean probability that heads give to the labels of the rows they did not see.
 * This gives each member's [members], and its nodes' consistency (eq. 3) [members, nodes]. */
graft_status examine_members(const examiner *exam, float *blocks, float *fitness,
                             float *node_scores);

/* The fitness of all the members' nodes together. */
graft_status examine_ensemble(const examiner *exam, float *blocks, float *fitness);

/* One head on every node and every label: weights [members × nodes, classes], then the bias. */
graft_status fit_final_head(const examiner *exam, float *blocks, float *head);

#endif
