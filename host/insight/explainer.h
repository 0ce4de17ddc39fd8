/* graft_explainer, for the library's own use. */
#ifndef GRAFT_EXPLAINER_H
#define GRAFT_EXPLAINER_H

#include "host/insight/reasons.h"
#include "host/insight/slopes.h"

/* Where a text's word is among an input's columns, or −1. */
typedef struct {
    int32_t word, stem;
} word_places;

struct graft_explainer {
    const graft_model *model;
    selection rows; // a row's number is its place here; no rows if there is no data
    arena memory;
    slopes slopes;
    matrix *inputs;       // [the model's inputs]
    word_places **places; // [inputs][the data's words]
    float *shares;        // [the widest input], zero between uses
    int32_t *sharers;     // the same
    float *totals;        // [the widest view, or its words], the same
    double *view_weights; // [views]
    reason_list reasons;
};

graft_status explainer_new(graft_context *context, const graft_model *model, selection rows,
                           graft_explainer **explainer);

#endif
