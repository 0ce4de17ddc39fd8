/* How far two labellings of the same rows agree. */
#ifndef GRAFT_CONTINGENCY_H
#define GRAFT_CONTINGENCY_H

#include "graft.h"
#include "host/base/memory.h"

/* Each row's label and its prediction or cluster, all below `classes`. */
typedef struct {
    int32_t rows, classes;
    const int32_t *actual, *predicted;
} outcomes;

typedef struct {
    int64_t actual, predicted, right;
} class_counts;

/* The confusion matrix without its zeros, so never larger than the rows. */
typedef struct {
    int32_t rows, classes, cell_count;
    class_counts *counts;   // [classes]
    graft_confusion *cells; // the fullest first
} contingency;

/* Check the arena afterwards. */
contingency tabulate(arena *memory, outcomes rows);

/* 0 if the whole is. */
static inline double share_of(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

double f1_of(const class_counts *counts);
double accuracy_of(const contingency *table);

/* The mean over the classes that occur or are predicted. */
double macro_f1_of(const contingency *table);

/* Mutual information over the mean of the two entropies. */
double nmi_of(const contingency *table);

/* Pairs of rows that both labellings put together, over those that either does. */
double jaccard_of(const contingency *table);

#endif
