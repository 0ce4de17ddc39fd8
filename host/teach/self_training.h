/* Linear heads that learn from their own confident predictions, and their cross-validation. */
#ifndef GRAFT_SELF_TRAINING_H
#define GRAFT_SELF_TRAINING_H

#include "host/teach/guesses.h"
#include "host/teach/held_out.h"
#include "host/teach/linear.h"

/* What one head ends with. */
typedef struct {
    int32_t fold;            // whose labels it never saw
    int32_t *labels;         // [rows] those it was given, and its surest guesses
    float *shares, *offsets; // [classes]
    float spread;            // of its margins before any guess
} lesson;

/* What cross-validation found. All floats, as a checkpoint keeps it. */
typedef struct {
    estimate estimate;
    float first_sharpness; // of margins learned from the labels alone
    float sharpness;       // of the finished classifier's scores
    float distrusts;       // 1 if learning from guesses did harm
} findings;

/* Before any cross-validation: what --from brings, or else the usual. */
findings starting_findings(const graft_model *model, float usual_sharpness);
findings usual_findings(const graft_model *model);

/* Gives the model its estimate, if there is one, and its calibration. */
void export_findings(const findings *found, bool has_estimate, graft_model *model);

typedef struct {
    arena *memory;
    const classroom *room;
    linear_heads heads;
    guesser guesses;
    bool distrusts;
    float *first_scores; // [labelled rows, classes] held out, before any guess
} tutor;

/* `nodes` may be NULL. */
graft_status tutor_plan(arena *memory, const classroom *room, const codes *nodes, tutor *planned);

/* One head from all the labels, whose weights stay in `heads`. It lives in the tutor's memory. */
graft_status teach(tutor *t, const findings *found, lesson *learned);

/* A head for each fold, [folds] in the tutor's memory; and `shares` [classes], their mean. It fills
 * all but the baseline. The nodes must owe nothing to the labels. */
graft_status teach_folds(tutor *t, findings *found, float *shares, lesson **learned);

/* Says so to the user too. */
void distrust_guesses(const classroom *room, findings *found);

/* Of heads on the inputs alone, from the labels alone, on the first `folds` folds. */
graft_status measure_baseline(const classroom *room, int32_t folds, const float *shares,
                              float *accuracy);

#endif
