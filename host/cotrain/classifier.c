#include "host/cotrain/classifier.h"

#include <string.h>

#include "host/cotrain/blended.h"
#include "host/cotrain/supervise.h"

typedef struct {
    supervision summed; // the paper's network
    blended ours;
    float *probabilities;
} buffers;

/* Within the first supervised stage, the last layer's bias tells: it starts at 0. */
static bool has_learned_labels(const graft_model *model)
{
    for (int32_t i = 0; i < model->history.phases.count; i++)
        if (strstr(list_at(&model->history.phases, i), ", supervised"))
            return true;
    const float *end = model->weights + supervised_size(model);
    for (const float *bias = end - model->classes.count; bias < end; bias++)
        if (*bias != 0)
            return true;
    return false;
}

const char *cotrain_untrained(const graft_model *model)
{
    if (!has_supervised_stage(&model->settings))
        return "with --sup-rounds 0 only the views' codes were trained: predictions and the joint "
               "layer are random";
    if (!has_learned_labels(model))
        return "this run has not reached its supervised stage: predictions and the joint layer "
               "are "
               "random";
    return NULL;
}

output_shape cotrain_shape_of(const graft_model *model, int32_t output)
{
    chain head = head_chain(model);
    int32_t level = output == OUTPUT_PROBABILITIES ? head.layers : output == OUTPUT_JOINT ? 1 : 0;
    return (output_shape){setting_integer(&model->settings, SET_MEMBERS), head.widths[level]};
}

void *cotrain_plan_forward(const inference *job)
{
    output_shape shape = cotrain_shape_of(job->model, OUTPUT_PROBABILITIES);
    int64_t member_rows = (int64_t)shape.members * job->batches[0].most_rows;
    buffers *plan = ON_HOST(job->memory, buffers, 1);
    if (!plan)
        return NULL;
    if (follows_paper(&job->model->settings))
        plan->summed = supervision_plan(job->memory, job->model, member_rows, false);
    else
        plan->ours =
            blended_plan(job->memory, job->model, shape.members, job->batches[0].most_rows, NULL);
    plan->probabilities = ON_DEVICE(job->memory, float, member_rows *shape.width);
    return plan;
}

const float *cotrain_forward(const inference *job, void *plan)
{
    buffers *b = plan;
    device *on = job->memory->on;
    output_shape shape = cotrain_shape_of(job->model, OUTPUT_PROBABILITIES);
    blocks weights = {job->weights, network_size(job->model), shape.members};
    bool paper = follows_paper(&job->model->settings);
    if (job->output >= 0)
        return pass_from_batch(on, &(paper ? b->summed.encoders : b->ours.encoders)[job->output],
                               weights, &job->batches[job->output]);
    const float *logits =
        paper ? supervision_forward(on, &b->summed, weights, job->batches)
              : blended_forward(on, &b->ours, weights,
                                (blended_rows){.views = job->batches, .present = job->present});
    if (job->output == OUTPUT_JOINT)
        return (paper ? b->summed.head : b->ours.head).outputs[0];
    RUN(on, softmax, .members = shape.members, .rows = job->batches[0].rows, .classes = shape.width,
        .logits = logits, .output = b->probabilities);
    return b->probabilities;
}
