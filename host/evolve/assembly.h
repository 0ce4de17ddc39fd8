/* Assembled documents: a row is sometimes asked for the words of another of its predicted class. */
#ifndef GRAFT_ASSEMBLY_H
#define GRAFT_ASSEMBLY_H

#include "host/teach/classroom.h"

typedef struct {
    const classroom *room;
    draw_stream stream;
    double share;
    int32_t *class_of;                 // [corpus rows]
    int32_t *class_ends;               // [classes + 1] in `by_class`, from 0
    int32_t *by_class;                 // [classroom rows]
    int32_t *host_partners, *partners; // [corpus rows], and the same on the device
} assembly;

/* Check the phase's memory afterwards. */
assembly assembly_plan(const classroom *room, phase *now);

/* A partner for each row in the epoch's order: itself, unless its label is a guess. The nodes would
 * learn given labels by heart, and the head would then trust them too much. */
void assembly_draw(assembly *pairs, const int32_t *labels, const schedule *rows, uint32_t epoch);

#endif
