#include "host/insight/slopes.h"

#include <math.h>
#include <string.h>

#include "host/cotrain/network.h"
#include "host/eval/points.h"
#include "host/evolve/autoencoder.h"

static float dot(const float *a, const float *b, int32_t count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* to = x weights + bias */
static void apply(point x, const float *weights, const float *bias, int32_t nodes, float *to)
{
    for (int32_t j = 0; j < nodes; j++)
        to[j] = bias ? bias[j] : 0;
    for (int32_t e = 0; e < x.count; e++) {
        const float *row = weights + (int64_t)(x.columns ? x.columns[e] : e) * nodes;
        float value = x.values[e];
        if (value == 0)
            continue;
#pragma omp simd
        for (int32_t j = 0; j < nodes; j++)
            to[j] += value * row[j];
    }
}

static point row_of(const matrix *input, int32_t row)
{
    return point_at((points){input, &row, 1}, 0);
}

/* ---- evolve */

static const float *head_part(const graft_model *model, int32_t from_the_end)
{
    return model->weights + model->tensors[model->tensor_count - from_the_end].offset;
}

static void plan_evolve(slopes *s)
{
    const graft_model *model = s->model;
    autoencoder shape = autoencoder_of(model);
    s->layers[shape.input] =
        (first_layer){model->weights, shape.size, shape.members, shape.nodes, NULL};
    if (shape.input)
        s->layers[0] = (first_layer){head_part(model, 3), 0, 1, model->classes.count, NULL};
    s->widest = shape.nodes;
}

static void repel(float *nodes, int32_t count, float alpha)
{
    float sum = 0;
    for (int32_t j = 0; j < count; j++)
        sum += nodes[j];
    for (int32_t j = 0; j < count; j++)
        nodes[j] = (1 + alpha) * nodes[j] - alpha * sum;
}

static float sigmoid_slope(float from, float change)
{
    float start = 1 / (1 + expf(-from));
    return fabsf(change) < 1e-3F ? start * (1 - start)
                                 : (1 / (1 + expf(-from - change)) - start) / change;
}

static void pull_evolve(slopes *s, const matrix *inputs, int32_t row)
{
    autoencoder shape = autoencoder_of(s->model);
    int64_t classes = s->model->classes.count;
    float *change = s->spare[0];
    if (shape.input)
        memcpy(s->layers[0].pull, s->contrast, classes * sizeof(float));
    for (int64_t m = 0; m < shape.members; m++) {
        layer encoder = encoder_of(&shape, s->model->weights + m * shape.size);
        float *pull = s->layers[shape.input].pull + m * shape.nodes;
        apply(inputs ? row_of(&inputs[shape.input], row) : (point){0}, encoder.weights, NULL,
              shape.nodes, change);
        repel(change, shape.nodes, shape.alpha);
        for (int32_t j = 0; j < shape.nodes; j++)
            pull[j] = sigmoid_slope(encoder.bias[j], change[j]) *
                      dot(head_part(s->model, 2) + (m * shape.nodes + j) * classes, s->contrast,
                          (int32_t)classes);
        repel(pull, shape.nodes, shape.alpha);
    }
}

/* ---- cotrain */

/* Each view's encoder, and then the head. */
static chain chain_number(const graft_model *model, int32_t number)
{
    return number < model->layout.view_count ? encoder_chain(model, number) : head_chain(model);
}

static void plan_cotrain(slopes *s)
{
    const graft_model *model = s->model;
    for (int32_t v = 0; v <= model->layout.view_count; v++) {
        chain stack = chain_number(model, v);
        for (int32_t i = 1; i <= stack.layers; i++)
            s->widest = GREATEST(s->widest, stack.widths[i]);
        if (v < model->layout.view_count)
            s->layers[v] = (first_layer){model->weights + stack.offset, network_size(model),
                                         setting_integer(&model->settings, SET_MEMBERS),
                                         stack.widths[1], NULL};
    }
}

typedef struct {
    chain stack;
    blocks weights;
    float *outputs; // [layers, widest]
    int64_t widest;
} member_chain;

static member_chain chain_of(const slopes *s, int32_t number, int64_t member)
{
    int64_t size = s->layers->stride;
    return (member_chain){chain_number(s->model, number),
                          {s->model->weights + member * size, size, 1},
                          s->outputs + (int64_t)number * MOST_WIDTHS * s->widest,
                          s->widest};
}

static bool has_relu(const chain *stack, int32_t index)
{
    return index + 1 < stack->layers || !stack->ends_linear;
}

static const float *run_forward(const member_chain *c, point x)
{
    for (int32_t i = 0; i < c->stack.layers; i++) {
        layer next = chain_layer(&c->stack, i, c->weights);
        float *output = c->outputs + i * c->widest;
        apply(x, next.weights, next.bias, next.outputs, output);
        for (int32_t j = 0; has_relu(&c->stack, i) && j < next.outputs; j++)
            output[j] = fmaxf(output[j], 0);
        x = (point){next.outputs, NULL, output};
    }
    return x.values;
}

/* From the pull on the last output to that on the first layer's nodes, in place. */
static void run_back(const member_chain *c, bool has_row, float *pull, float *spare)
{
    for (int32_t i = c->stack.layers - 1; i >= 0; i--) {
        layer last = chain_layer(&c->stack, i, c->weights);
        for (int32_t j = 0; has_relu(&c->stack, i) && j < last.outputs; j++)
            pull[j] *= has_row ? (float)(c->outputs[i * c->widest + j] > 0) : 0.5F;
        for (int64_t j = 0; i && j < last.inputs; j++)
            spare[j] = dot(last.weights + j * last.outputs, pull, last.outputs);
        if (i)
            memcpy(pull, spare, last.inputs * sizeof *pull);
    }
}

/* The paper sums every view's code; the default takes the mean of those that the row has. */
static float weight_of_view(const graft_model *model, const matrix *inputs, int32_t row, int32_t v)
{
    int32_t present = 0;
    for (int32_t other = 0; other < model->layout.view_count; other++)
        present += !inputs || !inputs[other].lacking[row];
    if (follows_paper(&model->settings))
        return 1;
    return inputs && inputs[v].lacking[row] ? 0 : 1 / (float)present;
}

static void pull_member(slopes *s, int64_t member, const matrix *inputs, int32_t row)
{
    int32_t views = s->model->layout.view_count;
    member_chain head = chain_of(s, views, member);
    layer shared = chain_layer(&head.stack, 0, head.weights);
    float *code = s->spare[0], *pull = s->spare[1];
    memset(code, 0, shared.inputs * sizeof *code);
    for (int32_t v = 0; inputs && v < views; v++) {
        member_chain encoder = chain_of(s, v, member);
        const float *own = run_forward(&encoder, row_of(&inputs[v], row));
        float weight = weight_of_view(s->model, inputs, row, v);
        for (int32_t j = 0; j < shared.inputs; j++)
            code[j] += weight * own[j];
    }
    if (inputs)
        run_forward(&head, (point){shared.inputs, NULL, code});
    memcpy(pull, s->contrast, s->model->classes.count * sizeof *pull);
    run_back(&head, inputs, pull, s->spare[2]);
    for (int64_t j = 0; j < shared.inputs; j++)
        code[j] = dot(shared.weights + j * shared.outputs, pull, shared.outputs);
    for (int32_t v = 0; v < views; v++) {
        const first_layer *first = &s->layers[v];
        member_chain encoder = chain_of(s, v, member);
        float weight = weight_of_view(s->model, inputs, row, v) / (float)first->members;
        for (int32_t j = 0; j < shared.inputs; j++)
            pull[j] = weight * code[j];
        run_back(&encoder, inputs, pull, s->spare[2]);
        memcpy(first->pull + member * first->nodes, pull, first->nodes * sizeof *pull);
    }
}

/* ---- Both */

slopes slopes_plan(arena *memory, const graft_model *model)
{
    int32_t inputs = model_inputs(model);
    slopes s = {.model = model,
                .layers = ON_HOST(memory, first_layer, inputs),
                .contrast = ON_HOST(memory, float, model->classes.count)};
    if (memory->failed)
        return s;
    (method_of(model) == &evolve_method ? plan_evolve : plan_cotrain)(&s);
    for (first_layer *first = s.layers; first < s.layers + inputs; first++)
        first->pull = ON_HOST(memory, float, (int64_t)first->members * first->nodes);
    for (int32_t i = 0; i < LENGTH(s.spare); i++)
        s.spare[i] = ON_HOST(memory, float, s.widest);
    s.outputs = ON_HOST(memory, float, (inputs + 1L) * MOST_WIDTHS * s.widest);
    return s;
}

void slopes_at_row(slopes *s, int32_t class_number, const float *probabilities,
                   const matrix *inputs, int32_t row)
{
    int32_t classes = s->model->classes.count;
    float others = 0;
    for (int32_t c = 0; c < classes; c++)
        others += s->contrast[c] =
            c == class_number ? 0 : (probabilities ? probabilities[c] : 0) + 1e-30F;
    for (int32_t c = 0; c < classes; c++)
        s->contrast[c] = c == class_number ? 1 : -s->contrast[c] / others;
    if (method_of(s->model) == &evolve_method)
        pull_evolve(s, inputs, row);
    else
        for (int32_t m = 0; m < s->layers->members; m++)
            pull_member(s, m, inputs, row);
}

void slopes_in_general(slopes *s, int32_t class_number)
{
    slopes_at_row(s, class_number, NULL, NULL, 0);
}

float slope_of(const slopes *s, int32_t input, int32_t column)
{
    const first_layer *first = &s->layers[input];
    float sum = 0;
    for (int64_t m = 0; m < first->members; m++)
        sum += dot(first->weights + m * first->stride + (int64_t)column * first->nodes,
                   first->pull + m * first->nodes, first->nodes);
    return sum;
}
