#include "host/cotrain/network.h"

enum { JOINT_WIDTH = 128, PAPER_JOINT_WIDTH = 32, PAPER_UPPER_WIDTH = 32, PAPER_TOP_WIDTH = 16 };
enum { EMBEDDING_ROUNDS = 1000 };

int32_t autoencoder_rounds(const settings *chosen)
{
    if (!setting_is(chosen, SET_AE_ROUNDS, "auto"))
        return setting_integer(chosen, SET_AE_ROUNDS);
    return follows_paper(chosen) || !has_supervised_stage(chosen) ? EMBEDDING_ROUNDS : 0;
}

bool has_supervised_stage(const settings *chosen)
{
    return !values_equal(SET_SUP_ROUNDS, setting_text(chosen, SET_SUP_ROUNDS), "0");
}

static int32_t decoders_in(const graft_model *model)
{
    return follows_paper(&model->settings) || autoencoder_rounds(&model->settings)
               ? model->layout.view_count
               : 0;
}

/* In the paper, no layer is wider than its view, or narrowed below the code, which is the same for
 * all views. */
static chain encoder_shape(const graft_model *model, int32_t view)
{
    bool paper = follows_paper(&model->settings);
    chain stack = {.widths = {model->transforms[view].width}, .ends_linear = !paper};
    stack.layers = setting_widths(&model->settings, SET_ENCODER, stack.widths + 1);
    int32_t widest = GREATEST(stack.widths[0], stack.widths[stack.layers]);
    for (int32_t i = 1; paper && i < stack.layers; i++)
        stack.widths[i] = LEAST(stack.widths[i], widest);
    return stack;
}

static chain decoder_shape(const graft_model *model, int32_t view)
{
    chain encoder = encoder_shape(model, view),
          stack = {.layers = encoder.layers, .ends_linear = true};
    for (int32_t i = 0; i <= stack.layers; i++)
        stack.widths[i] = encoder.widths[stack.layers - i];
    return stack;
}

static int64_t size_of_views(const graft_model *model, int32_t views,
                             chain (*shape)(const graft_model *, int32_t))
{
    int64_t size = 0;
    for (int32_t v = 0; v < views; v++) {
        chain stack = shape(model, v);
        size += chain_size(&stack);
    }
    return size;
}

chain encoder_chain(const graft_model *model, int32_t view)
{
    chain stack = encoder_shape(model, view);
    stack.offset = size_of_views(model, view, encoder_shape);
    return stack;
}

chain head_chain(const graft_model *model)
{
    chain encoder = encoder_shape(model, 0);
    int32_t code = encoder.widths[encoder.layers], classes = model->classes.count;
    chain head = {.layers = 2, .widths = {code, JOINT_WIDTH, classes}};
    if (follows_paper(&model->settings))
        head = (chain){
            .layers = 4,
            .widths = {code, PAPER_JOINT_WIDTH, PAPER_UPPER_WIDTH, PAPER_TOP_WIDTH, classes}};
    head.ends_linear = true;
    head.offset = size_of_views(model, model->layout.view_count, encoder_shape);
    return head;
}

int64_t supervised_size(const graft_model *model)
{
    chain head = head_chain(model);
    return head.offset + chain_size(&head);
}

chain decoder_chain(const graft_model *model, int32_t view)
{
    chain stack = decoder_shape(model, view);
    stack.offset = supervised_size(model) + size_of_views(model, view, decoder_shape);
    return stack;
}

int64_t network_size(const graft_model *model)
{
    return supervised_size(model) + size_of_views(model, decoders_in(model), decoder_shape);
}

static bool describe_chain(graft_model *model, const char *name, chain stack, bool ends_transposed)
{
    tensor weights = {.offset = stack.offset,
                      .stride = network_size(model),
                      .members = setting_integer(&model->settings, SET_MEMBERS)};
    for (int32_t i = 0; i < stack.layers; i++) {
        bool transposed = ends_transposed && i == stack.layers - 1;
        weights.rows = stack.widths[i + transposed];
        weights.columns = stack.widths[i + !transposed];
        tensor bias = {"",
                       weights.offset + (int64_t)weights.rows * weights.columns,
                       weights.stride,
                       weights.members,
                       1,
                       stack.widths[i + 1]};
        snprintf(weights.name, sizeof weights.name, "%s/weights%d", name, i + 1);
        snprintf(bias.name, sizeof bias.name, "%s/bias%d", name, i + 1);
        if (!model_add_tensor(model, weights) || !model_add_tensor(model, bias))
            return false;
        weights.offset = bias.offset + bias.columns;
    }
    return true;
}

bool network_describe(graft_model *model)
{
    char name[32];
    bool added = true;
    for (int32_t v = 0; added && v < model->layout.view_count; v++) {
        snprintf(name, sizeof name, "encoder%d", v + 1);
        added = describe_chain(model, name, encoder_chain(model, v), false);
    }
    added = added && describe_chain(model, "head", head_chain(model), false);
    for (int32_t v = 0; added && v < decoders_in(model); v++) {
        snprintf(name, sizeof name, "decoder%d", v + 1);
        added =
            describe_chain(model, name, decoder_chain(model, v), !is_dense(&model->transforms[v]));
    }
    return added;
}

void network_randomise(device *on, const graft_model *model, float *network)
{
    draw_stream stream = {setting_seed(&model->settings), DRAW_WEIGHTS, 0};
    for (int64_t i = 0; i < model->tensor_count; i += 2) { // weights and biases take turns
        const tensor *t = &model->tensors[i];
        randomise_layer(on, layer_at(network, t->stride, t->offset, t->rows, t->columns),
                        t->members, stream, i / 2);
    }
}
