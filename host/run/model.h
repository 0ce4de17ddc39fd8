/* A model on the host: all that prediction needs, and how it was trained. */
#ifndef GRAFT_MODEL_H
#define GRAFT_MODEL_H

#include "host/data/transform.h"
#include "host/run/history.h"

/* A named part of the flat weights: [members, rows, columns], with members `stride` apart. */
typedef struct {
    char name[64];
    int64_t offset, stride;
    int32_t members, rows, columns;
} tensor;

/* From predictions for labelled rows by models that never saw their labels. */
typedef struct {
    float rows; // that were scored; 0 if there is no estimate
    float accuracy, standard_error;
    float baseline; // the accuracy of a plain linear classifier
} estimate;

/* The factors that cross-validation found for the scores, kept for --from. 0 where unknown. */
typedef struct {
    float first_sharpness; // of margins learned from the labels alone
    float sharpness;       // of the finished classifier's scores
    float distrusts;       // 1 if learning from guesses did harm
} calibration_factors;

struct graft_model {
    settings settings; // resolved
    layout layout;
    transform *transforms; // [inputs]
    string_list classes;
    float *priors; // [classes] for a row with nothing to go by; NULL in format 1
    estimate estimate;
    calibration_factors calibration;
    int32_t *row_counts;   // [classes + 1] of training rows, the unlabelled last; NULL in format 1
    float *concept_scores; // evolve's [members, nodes]; NULL if there are none
    int32_t unfinished_steps; // into the next phase, if it was loaded from a checkpoint
    history history;
    uint64_t fingerprint; // of the training data

    tensor *tensors;
    int64_t tensor_count, tensors_capacity, weight_count;
    float *weights;
};

/* One for each view, and then the auto-encoders' own if evolve's head reads words too. */
int32_t model_inputs(const graft_model *model);

/* Lays the tensors out as the method has them, with no weights yet. Needs the settings, the
 * transforms and the classes. */
graft_status model_describe(graft_context *context, graft_model *model);

/* For a method's `describe`. False without memory. */
bool model_add_tensor(graft_model *model, tensor part);

#endif
