/* The rows that classifiers learn from: every labelled row, then a sample of the others. */
#ifndef GRAFT_CLASSROOM_H
#define GRAFT_CLASSROOM_H

#include "host/run/method.h"

enum { NO_FOLD = -1, MOST_FOLDS = 5 };

typedef struct {
    const problem *task;
    int32_t classes, count, labelled;
    int32_t *rows;   // [count] in the corpus; both parts are shuffled
    int32_t *labels; // [count]
    int32_t fold_count;
    int32_t *folds; // [count]; NO_FOLD without a label, or if no other fold has the class
    bool has_folds;
    bool can_estimate; // as nearly every label is in a fold
    int32_t rounds;    // of self-training: 0 if there are too few unlabelled rows
} classroom;

graft_status classroom_plan(const problem *task, arena *memory, classroom *room);

/* Fills labels[count] with those given, less the fold's. */
void labels_without(const classroom *room, int32_t fold, int32_t *labels);

#endif
