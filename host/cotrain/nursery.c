#include "host/cotrain/nursery.h"

#include <math.h>
#include <string.h>

#include "host/evolve/concepts.h"
#include "host/run/devices.h"

enum { HEADS = 2 };
static const float concept_deviation = 0.3F; // of a node's input at the start

/* A concept takes two ReLU nodes, one for each sign. */
nursery nursery_plan(const classroom *room, arena *memory)
{
    const graft_model *model = room->task->model;
    int32_t views = model->layout.view_count,
            founders = setting_integer(&model->settings, SET_CONCEPTS);
    nursery n = {.task = room->task,
                 .shapes = ON_HOST(memory, autoencoder, views),
                 .offsets = ON_HOST(memory, int64_t, views + 1L)};
    bool wanted =
        founders && room->count > room->labelled && has_supervised_stage(&model->settings);
    for (int32_t v = 0; wanted && !memory->failed && v < views; v++) {
        int32_t nodes = encoder_chain(model, v).widths[1] / 2;
        if (model->transforms[v].scaling != SCALING_LOG_L2 || !nodes)
            continue;
        n.shapes[n.count] = autoencoder_for(model, v, founders, nodes);
        n.offsets[n.count + 1] = n.offsets[n.count] + founders * n.shapes[n.count].size;
        n.count++;
    }
    n.founders = memory->failed ? NULL : ON_DEVICE(memory, float, n.offsets[n.count]);
    return n;
}

graft_status nursery_plan_phase(nursery *n, phase *now)
{
    const autoencoder *shape = &n->shapes[now->number];
    snprintf(now->name, sizeof now->name, "concepts of %s",
             n->task->model->layout.views[shape->input].name);
    return denoiser_plan(n->task, &(settings){0}, *shape, now, &n->work);
}

void nursery_keep(const nursery *n, const phase *now)
{
    copy_members(n->task->on, now->learner.members, now->learner.size,
                 n->founders + n->offsets[now->number], now->learner.size, now->learner.weights,
                 now->learner.size);
}

typedef struct {
    const nursery *of;
    const classroom *room;
    arena memory;
    codes nodes;     // every view's founders', side by side
    float *founders; // on the host
    float *scores;
    ranked *ranking;
} breeder;

static int32_t nodes_in(const autoencoder *shape)
{
    return shape->members * shape->nodes;
}

static graft_status encode_views(breeder *b)
{
    const nursery *n = b->of;
    codes *all = &b->nodes;
    all->rows = b->room->count;
    all->nodes = n->count * nodes_in(n->shapes);
    all->values = ON_HOST(&b->memory, float, (int64_t)all->rows * all->nodes);
    for (int64_t v = 0; v < n->count; v++) {
        codes own = encode_classroom(&b->memory, b->room, &n->shapes[v],
                                     n->founders + n->offsets[v], all->rows);
        TRY(device_status(n->task->context, &b->memory));
        for (int64_t i = 0; i < all->rows; i++)
            memcpy(all->values + i * all->nodes + v * own.nodes, own.values + i * own.nodes,
                   own.nodes * sizeof(float));
    }
    return GRAFT_OK;
}

/* Gives node j a founder's node, as its repulsion leaves it, and node j + nodes the opposite. */
static void copy_concept(const autoencoder *shape, const float *founder, int32_t node, int32_t j,
                         layer to)
{
    for (int64_t word = 0; word < shape->words; word++) {
        const float *w = founder + word * shape->nodes;
        float weight = (1 + shape->alpha) * w[node] -
                       shape->alpha * founder[shape->size - shape->words + word];
        to.weights[word * to.outputs + j] = weight;
        to.weights[word * to.outputs + j + shape->nodes] = -weight;
    }
}

/* In place of the decoder's biases, which are not needed. */
static void sum_each_word(const autoencoder *shape, float *founders)
{
    for (float *founder = founders; founder < founders + shape->members * shape->size;
         founder += shape->size)
        for (int64_t word = 0; word < shape->words; word++) {
            float sum = 0;
            for (int32_t j = 0; j < shape->nodes; j++)
                sum += founder[word * shape->nodes + j];
            founder[shape->size - shape->words + word] = sum;
        }
}

/* So that the nodes' inputs have the mean 0 and, together, the wanted deviation. */
static void centre_layer(const classroom *room, const matrix *view, layer to, float *sums)
{
    int32_t rows = LEAST(room->count, LIKENESS_ROWS);
    double variance = 0;
    memset(to.bias, 0, to.outputs * sizeof(float));
    for (int32_t i = 0; i < rows; i++) {
        memset(sums, 0, to.outputs * sizeof(float));
        for (int64_t e = view->starts[room->rows[i]]; e < view->starts[room->rows[i] + 1]; e++)
#pragma omp simd
            for (int32_t j = 0; j < to.outputs; j++)
                sums[j] += view->values[e] * to.weights[(int64_t)view->columns[e] * to.outputs + j];
        for (int32_t j = 0; j < to.outputs; j++) {
            to.bias[j] -= sums[j] / (float)rows;
            variance += (double)sums[j] * sums[j] / rows;
        }
    }
    for (int32_t j = 0; j < to.outputs; j++)
        variance -= (double)to.bias[j] * to.bias[j];
    float factor = concept_deviation / (float)sqrt(fmax(variance / to.outputs, 1e-6));
    for (int64_t i = 0; i < (to.inputs + 1L) * to.outputs; i++)
        to.weights[i] *= factor;
}

static graft_status breed_layer(breeder *b, int32_t v, blocks member)
{
    const autoencoder *shape = &b->of->shapes[v];
    const problem *task = b->of->task;
    int32_t candidates = nodes_in(shape), first = v * candidates;
    for (int32_t i = 0; i < candidates; i++)
        b->ranking[i] = (ranked){first + i, b->scores[first + i]};
    rank_highest_first(b->ranking, candidates);
    skip_near_copies(&b->nodes, b->ranking, candidates, shape->nodes);

    chain encoder = encoder_chain(task->model, shape->input);
    layer there = chain_layer(&encoder, 0, member);
    arena memory = {0};
    int64_t size = (there.inputs + 1L) * there.outputs;
    float *weights = ON_HOST(&memory, float, size + there.outputs);
    if (!weights)
        return OUT_OF_MEMORY(task->context);
    layer here = layer_at(weights, 0, 0, there.inputs, there.outputs);
    for (int32_t j = 0; j < shape->nodes; j++) {
        int32_t pick = b->ranking[j].index - first;
        copy_concept(shape, b->founders + b->of->offsets[v] + pick / shape->nodes * shape->size,
                     pick % shape->nodes, j, here);
    }
    centre_layer(b->room, &task->views[shape->input], here, weights + size);
    task->on->ops.upload(task->on, there.weights, weights, size * sizeof *weights);
    arena_free(&memory);
    return GRAFT_OK;
}

static graft_status predict_labels(breeder *b, coach *c, bool next_is_last)
{
    tutor teacher;
    lesson *lessons, all;
    findings found = usual_findings(c->room.task->model);
    TRY(tutor_plan(&b->memory, b->room, &b->nodes, &teacher));
    TRY(teach_folds(&teacher, &found, c->shares, &lessons));
    if (next_is_last)
        TRY(teach(&teacher, &found, &all));
    c->flags.has_shares = b->room->rounds > 0;
    c->found.distrusts = found.distrusts;
    for (int32_t m = 0; m < c->members; m++)
        memcpy(c->labels + (int64_t)m * b->room->count,
               next_is_last ? all.labels : lessons[m % b->room->fold_count].labels,
               b->room->count * sizeof *c->labels);
    return GRAFT_OK;
}

static graft_status breed(breeder *b, coach *c, bool next_is_last, blocks network)
{
    const nursery *n = b->of;
    device *on = n->task->on;
    TRY(encode_views(b));
    TRY(predict_labels(b, c, next_is_last));
    b->founders = ON_HOST(&b->memory, float, n->offsets[n->count]);
    b->scores = ON_HOST(&b->memory, float, b->nodes.nodes);
    b->ranking = ON_HOST(&b->memory, ranked, b->nodes.nodes);
    TRY(device_status(n->task->context, &b->memory));
    on->ops.download(on, b->founders, n->founders, n->offsets[n->count] * sizeof(float));
    for (int32_t v = 0; v < n->count; v++)
        sum_each_word(&n->shapes[v], b->founders + n->offsets[v]);
    for (int64_t m = 0; m < c->members; m++) {
        score_concepts(&b->memory, &b->nodes, c->labels + m * b->room->count, b->room->classes,
                       HEADS, b->scores);
        TRY(device_status(n->task->context, &b->memory));
        for (int32_t v = 0; v < n->count; v++)
            TRY(breed_layer(b, v, (blocks){network.first + m * network.size, network.size, 1}));
    }
    return GRAFT_OK;
}

graft_status nursery_breed(const nursery *n, coach *c, bool next_is_last, blocks network)
{
    breeder b = {.of = n, .room = &c->room, .memory.on = n->task->on};
    graft_status status = breed(&b, c, next_is_last, network);
    arena_free(&b.memory);
    return status;
}
