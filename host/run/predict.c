#include "host/run/predict.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/base/shuffle.h"
#include "host/run/devices.h"
#include "host/run/method.h"

enum { BATCH_ROWS = 512 };

/* Members' probabilities are averaged; their embeddings stand side by side. */
static void merge_members(const float *from, output_shape shape, int64_t rows, bool average,
                          float *to)
{
    int64_t width = shape.width;
    for (int64_t m = 0; m < shape.members; m++)
        for (int64_t r = 0; r < rows; r++) {
            const float *row = from + (m * rows + r) * width;
            if (!average)
                memcpy(to + (r * shape.members + m) * width, row, width * sizeof *row);
            for (int64_t j = 0; average && j < width; j++)
                to[r * width + j] = (m ? to[r * width + j] : 0) + row[j] / (float)shape.members;
        }
}

static void answer_blank_rows(const inference *job, graft_context *context, const matrix *inputs,
                              float *results)
{
    const graft_model *model = job->model;
    bool has_priors = job->output == OUTPUT_PROBABILITIES && model->priors;
    int64_t blank = 0, classes = model->classes.count;
    for (int32_t row = 0; row < inputs->rows; row++) {
        if (!is_blank(inputs, model_inputs(model), row))
            continue;
        blank++;
        if (has_priors)
            memcpy(results + row * classes, model->priors, classes * sizeof *results);
    }
    if (blank)
        warning(context,
                "%" PRId64 " of the %d rows have no word or feature that the model knows, and all "
                "get the %s",
                blank, inputs->rows, has_priors ? "classes' prior probabilities" : "same result");
}

static batch *plan_batches(arena *memory, const graft_model *model, selection rows, matrix *inputs)
{
    resident *corpus = ON_HOST(memory, resident, model_inputs(model));
    batch *batches = ON_HOST(memory, batch, model_inputs(model));
    for (int32_t i = 0; !memory->failed && i < model_inputs(model); i++) {
        inputs[i] = transform_apply(memory, &model->transforms[i], &rows);
        if (memory->failed)
            break;
        corpus[i] = resident_upload(memory, &inputs[i]);
        batches[i] = batch_plan(memory, &corpus[i], LEAST(rows.count, BATCH_ROWS));
    }
    return batches;
}

static graft_status run_model(graft_context *context, inference job, selection rows, float *results)
{
    arena *memory = job.memory;
    const method *steps = method_of(job.model);
    output_shape shape = steps->shape_of(job.model, job.output);
    bool average = job.output == OUTPUT_PROBABILITIES;
    int64_t all_members = (int64_t)shape.members * shape.width,
            width = average ? shape.width : all_members;
    int32_t input_count = model_inputs(job.model);
    matrix *inputs = ON_HOST(memory, matrix, input_count);
    batch *batches = plan_batches(memory, job.model, rows, inputs);
    TRY(device_status(context, memory));
    const int32_t *present = upload_presence(memory, inputs, input_count);
    const int32_t *order = upload_counting(memory, rows.count);
    float *output = ON_HOST(memory, float, all_members *BATCH_ROWS);
    job.weights = UPLOADED(memory, float, job.model->weight_count, job.model->weights);
    job.batches = batches;
    TRY(device_status(context, memory));
    void *plan = steps->plan_forward(&job);
    TRY(device_status(context, memory));

    for (int32_t first = 0; first < rows.count; first += BATCH_ROWS) {
        row_choice chosen = rows_in_order(order, rows.count, first, BATCH_ROWS);
        for (int32_t v = 0; v < input_count; v++)
            batch_gather(memory->on, &batches[v], chosen);
        job.present = present + (int64_t)first * input_count;
        memory->on->ops.download(memory->on, output, steps->forward(&job, plan),
                                 all_members * chosen.rows * sizeof *output);
        TRY(device_status(context, memory));
        merge_members(output, shape, chosen.rows, average, results + first * width);
        TRY(progress(context, average ? "predicting" : "embedding", first + chosen.rows, rows.count,
                     NAN));
    }
    answer_blank_rows(&job, context, inputs, results);
    return GRAFT_OK;
}

graft_status check_rows_fit(graft_context *context, const graft_model *model,
                            const graft_data *data)
{
    char found[400], needed[400];
    if ((data->for_model ? layouts_equal : layouts_agree)(&data->layout, &model->layout))
        return GRAFT_OK;
    return FAIL(context, DATA,
                "the data has %s, and was not read for this model, which needs %s: pass the "
                "model to graft_data_new",
                layout_summary(&data->layout, found, sizeof found),
                layout_summary(&model->layout, needed, sizeof needed));
}

/* Of every row if `rows` has no list. */
static graft_status apply_model(graft_context *context, const graft_model *model, selection rows,
                                int32_t output, float *results)
{
    if (!rows.count)
        return GRAFT_OK;
    TRY(check_rows_fit(context, model, rows.data));
    const char *untrained = output < 0 ? method_of(model)->untrained(model) : NULL;
    if (untrained)
        warning(context, "%s", untrained);

    arena memory = {0};
    graft_status status = device_open(context, FOR_INFERENCE, &memory.on);
    int32_t *all = rows.rows ? NULL : ON_HOST(&memory, int32_t, rows.count);
    if (all) {
        count_up(all, rows.count);
        rows.rows = all;
    }
    if (status == GRAFT_OK)
        status = device_quick_check(context, memory.on);
    if (status == GRAFT_OK)
        status =
            run_model(context, (inference){.memory = &memory, .model = model, .output = output},
                      rows, results);
    arena_free(&memory);
    device_close(memory.on);
    return status;
}

graft_status predict_rows(graft_context *context, const graft_model *model, selection rows,
                          float *probabilities)
{
    return apply_model(context, model, rows, OUTPUT_PROBABILITIES, probabilities);
}

graft_status embed_rows(graft_context *context, const graft_model *model, selection rows,
                        float *codes)
{
    return apply_model(context, model, rows, OUTPUT_JOINT, codes);
}

graft_status graft_predict(graft_context *context, const graft_model *model, const graft_data *data,
                           float *probabilities)
{
    return predict_rows(context, model, (selection){.data = data, .count = data->rows},
                        probabilities);
}

static graft_status find_layer(graft_context *context, const graft_model *model, const char *name,
                               int32_t *output)
{
    char views[512];
    bool joint = !strcmp(name, "joint");
    *output = joint ? OUTPUT_JOINT : layout_find(&model->layout, name);
    if (joint || *output >= 0)
        return GRAFT_OK;
    return FAIL(context, USAGE, "--layer must be joint or one of the views %s, not '%s'",
                layout_summary(&model->layout, views, sizeof views), name);
}

graft_status graft_embedding_width(graft_context *context, const graft_model *model,
                                   const char *layer_name, int *width)
{
    int32_t output;
    TRY(find_layer(context, model, layer_name, &output));
    output_shape shape = method_of(model)->shape_of(model, output);
    *width = shape.members * shape.width;
    return GRAFT_OK;
}

graft_status graft_embed(graft_context *context, const graft_model *model, const graft_data *data,
                         const char *layer_name, float *embedding)
{
    int32_t output;
    TRY(find_layer(context, model, layer_name, &output));
    return apply_model(context, model, (selection){.data = data, .count = data->rows}, output,
                       embedding);
}
