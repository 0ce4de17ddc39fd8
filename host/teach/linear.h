/* Linear heads on the classroom's inputs and, optionally, the nodes of auto-encoders. */
#ifndef GRAFT_LINEAR_H
#define GRAFT_LINEAR_H

#include "host/teach/classroom.h"

/* Standardised nodes of the classroom's first rows, on the host. */
typedef struct {
    int32_t rows, nodes;
    float *values;        // [rows, nodes]
    float *shift, *scale; // [nodes]
} codes;

typedef struct {
    const classroom *room;
    device *on;
    linear_set set; // its members are the most that one fit may have
    float input_scale, node_scale;
    const int32_t *order;
    const float *costs;
    int32_t *device_labels;
    float *duals, *device_margins;
    int32_t *labels; // [members, rows]: the caller's to fill
    float *margins;  // [members, rows, classes]
} linear_heads;

/* Every rank calls each of these. `nodes` may be NULL. Check the arena afterwards. */
linear_heads linear_plan(arena *memory, const classroom *room, const codes *nodes);

/* From their labels, which it uses up, to their margins. */
void linear_fit(const linear_heads *heads, int32_t members, bool has_guesses);

/* The first member, for a sparse view and nodes as they come: weights [words + nodes, classes],
 * then the bias. Its logits are sharpness × (margins + offsets). */
void linear_export(const linear_heads *heads, const codes *nodes, float sharpness,
                   const float *offsets, float *weights);

#endif
