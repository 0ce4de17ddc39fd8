#include "host/evolve/guide.h"

#include <string.h>

#include "host/run/devices.h"

graft_status guide_plan(const problem *task, arena *memory, guide *planned)
{
    *planned = (guide){.shape = autoencoder_of(task->model), .found = usual_findings(task->model)};
    TRY(classroom_plan(task, memory, &planned->room));
    planned->labels = ON_HOST(memory, int32_t, planned->room.count);
    return GRAFT_OK;
}

/* Work on some models' codes, with memory that lasts as long. */
typedef struct {
    const guide *of;
    arena memory;
    codes nodes;
    tutor teacher;
} study;

/* Each rank encodes with its own portion of the models. */
static codes encode_together(arena *memory, const classroom *room, autoencoder shape, float *blocks,
                             int32_t rows)
{
    graft_context *context = room->task->context;
    int32_t members = shape.members;
    portion own = own_portion(context, members);
    arena scratch = {.on = memory->on};
    codes part = {0}, all = {.rows = LEAST(rows, room->count), .nodes = members * shape.nodes};
    shape.members = own.count;
    if (own.count)
        part = encode_classroom(&scratch, room, &shape, blocks + own.first * shape.size, rows);
    memory->failed |= scratch.failed;
    all.values = ON_HOST(memory, float, (int64_t)all.rows *all.nodes);
    all.shift = ON_HOST(memory, float, all.nodes);
    all.scale = ON_HOST(memory, float, all.nodes);
    if (!memory->failed) {
        ranks_join_columns(context, part.values, all.values, all.rows, members, shape.nodes);
        ranks_join_columns(context, part.shift, all.shift, 1, members, shape.nodes);
        ranks_join_columns(context, part.scale, all.scale, 1, members, shape.nodes);
    }
    arena_free(&scratch);
    return all;
}

static graft_status start_study(const guide *g, autoencoder shape, float *blocks, int32_t rows,
                                study *s)
{
    *s = (study){.of = g, .memory.on = g->room.task->on};
    s->nodes = rank_count(g->room.task->context) > 1
                   ? encode_together(&s->memory, &g->room, shape, blocks, rows)
                   : encode_classroom(&s->memory, &g->room, &shape, blocks, rows);
    return device_status(g->room.task->context, &s->memory);
}

static graft_status start_teaching(const guide *g, float *blocks, study *s)
{
    TRY(start_study(g, g->shape, blocks, g->room.count, s));
    return tutor_plan(&s->memory, &g->room, &s->nodes, &s->teacher);
}

static graft_status end_study(study *s, graft_status status)
{
    if (status == GRAFT_OK)
        status = device_status(s->of->room.task->context, &s->memory);
    arena_free(&s->memory);
    return status;
}

static graft_status cross_validate(guide *g, float *founders, study *s)
{
    lesson *lessons;
    TRY(start_teaching(g, founders, s));
    float *shares = ON_HOST(&s->memory, float, g->room.classes);
    TRY(teach_folds(&s->teacher, &g->found, shares, &lessons));
    return measure_baseline(&g->room, g->room.fold_count, shares, &g->found.estimate.baseline);
}

graft_status guide_cross_validate(guide *g, float *founders)
{
    study s;
    return end_study(&s, cross_validate(g, founders, &s));
}

static graft_status learn(const guide *g, float *blocks, study *s, lesson *learned)
{
    TRY(start_teaching(g, blocks, s));
    return teach(&s->teacher, &g->found, learned);
}

graft_status guide_predict(guide *g, float *blocks)
{
    if (g->room.count == g->room.labelled || g->found.distrusts > 0) {
        labels_without(&g->room, NO_FOLD, g->labels);
        return GRAFT_OK;
    }
    study s;
    lesson learned;
    graft_status status = learn(g, blocks, &s, &learned);
    if (status == GRAFT_OK)
        memcpy(g->labels, learned.labels, g->room.count * sizeof *g->labels);
    return end_study(&s, status);
}

graft_status guide_score(const guide *g, float *blocks, float *fitness, float *node_scores)
{
    study s;
    graft_status status = start_study(g, g->shape, blocks, g->room.count, &s);
    if (status != GRAFT_OK)
        return end_study(&s, status);
    score_concepts(&s.memory, &s.nodes, g->labels, g->room.classes,
                   setting_integer(&g->room.task->model->settings, SET_HEADS), node_scores);
    for (int64_t m = 0; m < g->shape.members; m++) {
        fitness[m] = 0;
        for (int32_t j = 0; j < g->shape.nodes; j++)
            fitness[m] += node_scores[m * g->shape.nodes + j] / (float)g->shape.nodes;
    }
    return end_study(&s, GRAFT_OK);
}

graft_status guide_breed(const guide *g, pool *models, float *children)
{
    study s;
    autoencoder all = g->shape;
    all.members *= models->slots;
    graft_status status = start_study(g, all, models->blocks, LIKENESS_ROWS, &s);
    if (status == GRAFT_OK)
        pool_breed(models, &s.nodes, children);
    return end_study(&s, status);
}

graft_status guide_export(const guide *g, float *blocks, graft_model *model)
{
    study s;
    lesson learned;
    graft_status status = learn(g, blocks, &s, &learned);
    if (status != GRAFT_OK)
        return end_study(&s, status);
    linear_export(&s.teacher.heads, &s.nodes, g->found.sharpness, learned.offsets,
                  model->weights + g->shape.members * g->shape.size);
    if (model->priors)
        memcpy(model->priors, learned.shares, g->room.classes * sizeof(float));
    export_findings(&g->found, g->room.can_estimate, model);
    score_concepts(&s.memory, &s.nodes, learned.labels, g->room.classes,
                   setting_integer(&model->settings, SET_HEADS), model->concept_scores);
    return end_study(&s, GRAFT_OK);
}

void guide_list_state(guide *g, state_list *state)
{
    state_add(state, (state_item){"findings", STATE_FLOATS, FLOATS_IN(findings), &g->found, false});
    state_add(state, (state_item){"labels", STATE_LABELS, g->room.count, g->labels, false});
}
