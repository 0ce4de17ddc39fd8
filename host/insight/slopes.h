/* How much each input of a model raises one class's logit above the others'.
 *
 * Both methods begin with a layer of weights on each input, so the slope by an input is its row of
 * those weights times the pull on that layer's nodes. A model is small enough to do this on the
 * host.
 */
#ifndef GRAFT_SLOPES_H
#define GRAFT_SLOPES_H

#include "host/run/model.h"

typedef struct {
    const float *weights; // [members, inputs, nodes], with members `stride` apart
    int64_t stride;
    int32_t members, nodes;
    float *pull; // [members, nodes]
} first_layer;

typedef struct {
    const graft_model *model;
    first_layer *layers; // [the model's inputs]
    float *contrast;     // [classes]
    float *outputs;      // [inputs + 1, MOST_WIDTHS, widest] of one member's layers
    float *spare[3];     // [widest] each
    int64_t widest;
} slopes;

/* Check the arena afterwards. */
slopes slopes_plan(arena *memory, const graft_model *model);

/* At a row, against the other classes in proportion to their probabilities. A sigmoid's slope is
 * taken from an empty row to this one, so the inputs' shares add up to the whole change. */
void slopes_at_row(slopes *s, int32_t class_number, const float *probabilities,
                   const matrix *inputs, int32_t row);

/* For no row in particular, against all other classes alike: every ReLU counts as half open. */
void slopes_in_general(slopes *s, int32_t class_number);

float slope_of(const slopes *s, int32_t input, int32_t column);

#endif
