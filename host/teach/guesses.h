/* Labels for the unlabelled rows, from a classifier's scores.
 *
 * Left alone, self-training lets one class swallow the others, and forcing equal sizes splits a
 * large class. So the classes' shares are estimated once, and every round is held to them. */
#ifndef GRAFT_GUESSES_H
#define GRAFT_GUESSES_H

#include "host/teach/classroom.h"

typedef struct {
    int32_t row, label;
    float lead; // over the second class
} guess;

typedef struct {
    const classroom *room;
    const float *scores;     // [unlabelled rows, classes]
    float sharpness;         // what they are multiplied by to be logits
    float *odds;             // the same shape: exp(logits), to a factor in each row
    double *factors, *means; // [classes]
    guess *ranking;
} guesser;

/* Check the arena afterwards. */
guesser guesser_plan(arena *memory, const classroom *room);

/* `scores` is [rows, classes] for the whole classroom, and must last. */
void guesser_read(guesser *g, const float *scores, float sharpness);

/* Of the unlabelled rows' scores about each row's mean. */
float spread_of(const classroom *room, const float *scores);

/* The shares that --class-balance gives, with no unlabelled row to go by. */
void assume_shares(const classroom *room, float *shares);

/* A classifier slights a class that it has few labels of, by about this factor more than the
 * class's rarity explains. */
float slight_of(const classroom *room, int32_t class_number);

/* `expected` are the shares that the scores assume. */
void estimate_shares(const guesser *g, const float *expected, float *shares);

/* What to add to each class's scores, so that the mean probabilities are the shares. */
void align_classes(const guesser *g, const float *shares, float *offsets);

/* Labels each predicted class's surest rows in labels[rows], and unlabels the others. */
void guess_labels(const guesser *g, const float *offsets, double surest, int32_t *labels);

#endif
