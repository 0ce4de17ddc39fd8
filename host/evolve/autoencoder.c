#include "host/evolve/autoencoder.h"

#include <math.h>

autoencoder autoencoder_of(const graft_model *model)
{
    const settings *chosen = &model->settings;
    int32_t words = model->transforms[0].width, nodes = setting_integer(chosen, SET_HIDDEN);
    return (autoencoder){
        .members = setting_integer(chosen, SET_MEMBERS),
        .words = words,
        .nodes = nodes,
        .size = (words + 1L) * nodes + words,
        .alpha = (float)(setting_is(chosen, SET_ALPHA, "auto") ? 1.0 / GREATEST(nodes, 2)
                                                               : setting_real(chosen, SET_ALPHA)),
    };
}

static layer encoder_of(const autoencoder *shape, float *blocks)
{
    return layer_at(blocks, shape->size, 0, shape->words, shape->nodes);
}

static layer decoder_of(const autoencoder *shape, float *blocks)
{
    return (layer){blocks, blocks + shape->size - shape->words, shape->size, shape->nodes,
                   shape->words};
}

const float *word_log_odds(arena *memory, const matrix *view)
{
    int32_t *rows_with = ON_HOST(memory, int32_t, view->width);
    float *log_odds = ON_HOST(memory, float, view->width);
    if (memory->failed)
        return NULL;
    for (int64_t e = 0; e < view->starts[view->rows]; e++)
        rows_with[view->columns[e]]++;
    for (int32_t word = 0; word < view->width;
         word++) // the halves keep a word that is in every row finite
        log_odds[word] = (float)log((rows_with[word] + 0.5) / (view->rows - rows_with[word] + 0.5));
    return UPLOADED(memory, float, view->width, log_odds);
}

void autoencoder_randomise(device *on, const autoencoder *shape, float *blocks, draw_stream stream,
                           const float *log_odds)
{
    randomise_layer(on, encoder_of(shape, blocks), shape->members, stream, 0);
    for (int32_t m = 0; m < shape->members; m++)
        copy_members(on, 1, shape->words, decoder_of(shape, blocks + m * shape->size).bias,
                     shape->words, log_odds, shape->words);
}

denoiser denoiser_plan(arena *memory, const problem *task, const trainer *learner,
                       uint32_t first_serial)
{
    const settings *chosen = &task->model->settings;
    denoiser work = {
        .shape = autoencoder_of(task->model),
        .noise = {setting_seed(chosen), DRAW_NOISE, first_serial},
        .drop_below = (uint32_t)(setting_real(chosen, SET_NOISE) * 0x1p32),
        .input = batch_plan(memory, &task->corpus[0], learner->most_rows),
    };
    int64_t range = learner->range, codes = range * learner->most_rows * work.shape.nodes;
    work.masked = ON_DEVICE(memory, float, range *work.input.sparse.capacity);
    work.codes = ON_DEVICE(memory, float, codes);
    work.code_gradient = ON_DEVICE(memory, float, codes);
    work.scratch =
        ON_DEVICE(memory, float,
                  task->on->ops.decode_scratch(task->on, learner->range, learner->most_rows,
                                               work.shape.nodes, work.shape.words));
    return work;
}

static encode_args encoding(const autoencoder *shape, float *blocks, int32_t members,
                            const batch *input, float *codes)
{
    return (encode_args){.members = members,
                         .encoder = encoder_of(shape, blocks),
                         .nonlinearity = ACTIVATION_SIGMOID,
                         .repulsion = shape->alpha,
                         .batch = input->sparse,
                         .values = input->sparse.values,
                         .output = codes};
}

void denoiser_gradient(const denoiser *work, const trainer *learner, member_range members)
{
    device *on = learner->on;
    const autoencoder *shape = &work->shape;
    const sparse_batch x = work->input.sparse;
    float *weights = weights_of(learner, members);
    draw_stream noise = work->noise;
    noise.serial += members.first;
    encode_args forward = encoding(shape, weights, members.count, &work->input, work->codes);
    forward.values = work->masked;
    forward.values_stride = x.capacity;

    RUN(on, corrupt, .members = members.count, .stream = noise, .step = learner->step,
        .drop_below = work->drop_below, .gain = 1, .batch = x, .values = work->masked);
    on->ops.encode(on, &forward);
    RUN(on, decode, .members = members.count, .decoder = decoder_of(shape, weights),
        .loss = LOSS_SIGMOID, .codes = work->codes, .target = x, .row_losses = learner->row_losses,
        .scale = 1.0F / (float)x.rows, .gradient = decoder_of(shape, learner->gradient),
        .code_gradient = work->code_gradient, .scratch = work->scratch);
    RUN(on, encode_gradient, .forward = forward, .output_gradient = work->code_gradient,
        .gradient = encoder_of(shape, learner->gradient), .tied = true);
}

void encode_ensemble(device *on, const autoencoder *shape, float *blocks, const batch *input,
                     float *codes, float *joint)
{
    int64_t nodes = shape->nodes;
    encode_args forward = encoding(shape, blocks, shape->members, input, codes);
    on->ops.encode(on, &forward);
    for (int64_t m = 0; m < shape->members; m++)
        copy_members(on, input->rows, nodes, joint + m * nodes, shape->members * nodes,
                     codes + m * input->rows * nodes, nodes);
}
