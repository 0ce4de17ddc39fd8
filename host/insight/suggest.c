/* The rows most worth labelling: cluster the most doubtful, and take the middle of each cluster. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/shuffle.h"
#include "host/eval/kmeans.h"
#include "host/evolve/concepts.h"
#include "host/insight/sample.h"
#include "host/run/predict.h"

enum { MOST_CONSIDERED = 200000, CANDIDATES_A_ROW = 10, MOST_CANDIDATES = 20000 };

typedef struct {
    graft_context *context;
    const graft_model *model;
    arena memory;
    ranked *doubts; // of rows, the most doubtful first
    int32_t count;
} choosing;

/* A row with nothing to go by gets the priors, and its label would teach nothing. */
static float doubt_of(const graft_model *model, const float *probabilities)
{
    float first = 0, second = 0;
    if (model->priors &&
        !memcmp(probabilities, model->priors, model->classes.count * sizeof(float)))
        return -1;
    for (int32_t c = 0; c < model->classes.count; c++) {
        second = fmaxf(second, fminf(first, probabilities[c]));
        first = fmaxf(first, probabilities[c]);
    }
    return 1 - (first - second);
}

static graft_status rank_by_doubt(choosing *c, const graft_data *data)
{
    int64_t classes = c->model->classes.count;
    selection rows = sample_rows(&c->memory, c->model, data, UNLABELLED_ROWS, MOST_CONSIDERED);
    float *probabilities = ON_HOST(&c->memory, float, rows.count *classes);
    c->doubts = ON_HOST(&c->memory, ranked, rows.count);
    c->count = rows.count;
    if (c->memory.failed)
        return OUT_OF_MEMORY(c->context);
    if (!rows.count)
        return FAIL(c->context, DATA,
                    "every row has a label: give unlabelled rows, or these after --unlabeled to "
                    "ignore their labels");
    muted saved;
    mute(c->context, &saved);
    TRY(unmute(&saved, predict_rows(c->context, c->model, rows, probabilities)));
    for (int32_t i = 0; i < rows.count; i++)
        c->doubts[i] = (ranked){rows.rows[i], doubt_of(c->model, probabilities + i * classes)};
    rank_highest_first(c->doubts, rows.count);
    return GRAFT_OK;
}

/* Marks in `taken` the candidate of each cluster that lies most along its mean. */
static void take_middles(choosing *c, points candidates, const int32_t *clusters, int32_t count,
                         bool *taken)
{
    int64_t width = candidates.of->width;
    const float *directions = candidates.of->values;
    double *sums = ON_HOST(&c->memory, double, width *count);
    ranked *best = ON_HOST(&c->memory, ranked, count); // the index is from 1
    if (c->memory.failed)
        return;
    for (int64_t i = 0; i < width * candidates.count; i++)
        sums[clusters[i / width] * width + i % width] += directions[i];
    for (int32_t i = 0; i < candidates.count; i++) {
        double along = 0;
        for (int64_t j = 0; j < width; j++)
            along += directions[i * width + j] * sums[clusters[i] * width + j];
        if (!best[clusters[i]].index || (float)along > best[clusters[i]].score)
            best[clusters[i]] = (ranked){i + 1, (float)along};
    }
    for (int32_t k = 0; k < count; k++)
        if (best[k].index)
            taken[best[k].index - 1] = true;
}

static graft_status take_varied(choosing *c, const graft_data *data, int32_t wanted, bool *taken)
{
    int32_t count =
        (int32_t)LEAST(LEAST((int64_t)wanted * CANDIDATES_A_ROW, MOST_CANDIDATES), c->count);
    while (count > wanted && c->doubts[count - 1].score < 0)
        count--;
    if (count <= wanted)
        return GRAFT_OK;
    int32_t *rows = ON_HOST(&c->memory, int32_t, count),
            *places = ON_HOST(&c->memory, int32_t, count),
            *clusters = ON_HOST(&c->memory, int32_t, count);
    if (c->memory.failed)
        return OUT_OF_MEMORY(c->context);
    for (int32_t i = 0; i < count; i++)
        rows[i] = c->doubts[i].index;
    count_up(places, count);
    matrix directions;
    points candidates = {&directions, places, count};
    TRY(find_directions(c->context, &c->memory, c->model,
                        (selection){.data = data, .rows = rows, .count = count}, &directions));
    TRY(find_kmeans(&(work){c->context, "choosing", 0, count}, candidates, wanted,
                    (draw_stream){setting_seed(&c->model->settings), DRAW_CENTRES, 0}, clusters));
    take_middles(c, candidates, clusters, wanted, taken);
    return c->memory.failed ? OUT_OF_MEMORY(c->context) : GRAFT_OK;
}

static graft_status choose(choosing *c, const graft_data *data, int *count, int64_t *rows)
{
    TRY(rank_by_doubt(c, data));
    int32_t wanted = LEAST(*count, c->count), spare = wanted;
    bool *taken = ON_HOST(&c->memory, bool, c->count);
    if (!taken)
        return OUT_OF_MEMORY(c->context);
    TRY(take_varied(c, data, wanted, taken));
    for (int32_t i = 0; i < c->count; i++)
        spare -= taken[i];
    *count = 0;
    for (int32_t i = 0; i < c->count; i++) // the most doubtful stand in for empty clusters
        if (taken[i] || spare-- > 0)
            rows[(*count)++] = c->doubts[i].index;
    return GRAFT_OK;
}

graft_status graft_suggest(graft_context *context, const graft_model *model, const graft_data *data,
                           int *count, int64_t *rows)
{
    if (*count < 1)
        return FAIL(context, USAGE, "ask for at least one row, not %d", *count);
    choosing c = {.context = context, .model = model};
    graft_status status = choose(&c, data, count, rows);
    arena_free(&c.memory);
    return status;
}
