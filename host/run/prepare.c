#include "host/run/prepare.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/shuffle.h"
#include "host/data/labels.h"
#include "host/run/devices.h"
#include "host/run/update.h"

static const double suggested_weight = 0.1; // of a label, in the classes' shares

static selection training_rows(arena *memory, const graft_data *data)
{
    int32_t *rows = ON_HOST(memory, int32_t, data->rows), count = 0;
    for (int32_t row = 0; rows && row < data->rows; row++)
        if (data->facts[row].role != GRAFT_ROWS_TEST)
            rows[count++] = row;
    return (selection){.data = data, .rows = rows, .count = count};
}

static int by_spelling(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static graft_status find_classes(graft_context *context, arena *memory, const graft_data *data,
                                 graft_model *model)
{
    const char **names = ON_HOST(memory, const char *, data->labels.count);
    bool *seen = ON_HOST(memory, bool, data->labels.count);
    int32_t count = 0;
    if (memory->failed)
        return OUT_OF_MEMORY(context);
    for (int32_t row = 0; row < data->rows; row++) {
        const row_facts *facts = &data->facts[row];
        if (facts->role == GRAFT_ROWS_TRAINING && !seen[facts->label]) {
            seen[facts->label] = true;
            names[count++] = list_at(&data->labels, facts->label);
        }
    }
    if (count == 0)
        return FAIL(context, DATA,
                    "no training row has a label: label some rows of at least two classes");
    if (count == 1)
        return FAIL(context, DATA,
                    "every label is '%s', and training needs at least two classes: label some rows "
                    "of another class",
                    names[0]);
    qsort(names, count, sizeof *names, by_spelling);
    for (int32_t c = 0; c < count; c++)
        if (!list_add_string(&model->classes, names[c]))
            return OUT_OF_MEMORY(context);
    return warn_of_lookalikes(context, &model->classes);
}

static graft_status choose_method(graft_context *context, const selection *training,
                                  method_id *chosen)
{
    const layout *views = &training->data->layout;
    scaling rule;
    TRY(choose_scaling(context, training, &rule));
    bool suits_evolve = views->view_count == 1 && rule == SCALING_LOG_L2;
    char summary[512];
    if (setting_is(&context->settings, SET_METHOD, "auto"))
        *chosen = suits_evolve ? METHOD_EVOLVE : METHOD_COTRAIN;
    else
        *chosen = setting_method(&context->settings);
    if (*chosen == METHOD_EVOLVE && !suits_evolve)
        return FAIL(context, USAGE,
                    "evolve needs one view of text or counts, and the data has %s: choose one with "
                    "--views, or use --method cotrain",
                    layout_summary(views, summary, sizeof summary));
    return settings_check(context, &context->settings, *chosen);
}

static transform_use use_of_input(const graft_model *model, int32_t input)
{
    if (method_of(model) == &cotrain_method)
        return FOR_COTRAIN;
    return input == model_inputs(model) - 1 ? FOR_AUTOENCODERS : FOR_WORD_HEAD;
}

static graft_status fit_model(graft_context *context, arena *memory, const graft_data *data,
                              graft_model *model)
{
    method_id chosen;
    selection training = training_rows(memory, data);
    TRY(find_classes(context, memory, data, model));
    if (data->earlier) {
        chosen = setting_method(&data->earlier->settings);
        TRY(settings_check(context, &context->settings, chosen));
    } else {
        TRY(choose_method(context, &training, &chosen));
    }
    TRY(settings_resolve(context, &context->settings, chosen, &model->settings));
    TRY(layout_copy(context, &data->layout, &model->layout));
    TRY(dataset_fingerprint(context, data, &model->fingerprint));
    model->transforms = calloc(model_inputs(model), sizeof *model->transforms);
    model->priors = calloc(model->classes.count, sizeof *model->priors);
    model->row_counts = calloc(model->classes.count + 1L, sizeof *model->row_counts);
    const int32_t *classes = match_classes(memory, data, model);
    if (!model->transforms || !model->priors || !model->row_counts || !classes)
        return OUT_OF_MEMORY(context);
    for (int32_t i = 0; i < training.count; i++) {
        const row_facts *facts = &data->facts[training.rows[i]];
        model->row_counts[facts->role == GRAFT_ROWS_TRAINING ? classes[facts->label]
                                                             : model->classes.count]++;
    }
    if (data->earlier)
        TRY(update_transforms(context, data, model));
    for (int32_t i = 0; !data->earlier && i < model_inputs(model); i++) {
        transform_request request = {&model->settings, use_of_input(model, i),
                                     model->classes.count};
        training.view = i % data->layout.view_count;
        TRY(transform_fit(context, &training, request, &model->transforms[i]));
    }
    return model_describe(context, model);
}

graft_status prepare_model(graft_context *context, const graft_data *data, graft_model *model)
{
    arena memory = {0};
    graft_status status = fit_model(context, &memory, data, model);
    arena_free(&memory);
    return status;
}

int32_t *match_classes(arena *memory, const graft_data *data, const graft_model *model)
{
    int32_t *classes = ON_HOST(memory, int32_t, data->labels.count);
    for (int32_t label = 0; classes && label < data->labels.count; label++)
        classes[label] = NO_LABEL;
    for (int32_t c = 0; classes && c < model->classes.count; c++) {
        int32_t label = label_find(data, list_at(&model->classes, c));
        if (label >= 0)
            classes[label] = c;
    }
    return classes;
}

graft_status graft_data_classes(graft_context *context, const graft_data *data,
                                const graft_model *model, int *classes)
{
    arena memory = {0};
    const int32_t *of_label = match_classes(&memory, data, model);
    for (int32_t row = 0; of_label && row < data->rows; row++)
        classes[row] = data->facts[row].label == NO_LABEL ? -1 : of_label[data->facts[row].label];
    arena_free(&memory);
    return of_label ? GRAFT_OK : OUT_OF_MEMORY(context);
}

/* Shows each class with its count of labels, so that a stray or misspelled one is seen. */
static void describe_classes(const problem *task, const int32_t *counts)
{
    char text[800];
    size_t used = 0;
    int32_t c = 0;
    for (; c < task->labels.classes && used < sizeof text - 100; c++)
        used += snprintf(text + used, sizeof text - used, "%s%.80s %d", c ? ", " : "",
                         list_at(&task->model->classes, c), counts[c]);
    note(task->context, "labels: %s%s", text, c < task->labels.classes ? ", and more" : "");
}

static void describe_view(const problem *task, int32_t v)
{
    const view_layout *view = &task->model->layout.views[v];
    const transform *fitted = &task->model->transforms[v];
    char kept[64] = "", lacking[64] = "";
    int32_t without = 0;
    for (int32_t row = 0; row < task->labels.rows; row++)
        without += task->views[v].lacking[row];
    if (!view->is_text && fitted->width < view->width)
        snprintf(kept, sizeof kept, " (%d too rare or common to keep)",
                 view->width - fitted->width);
    if (without)
        snprintf(lacking, sizeof lacking, "; %d of the rows lack it", without);
    note(task->context, "view %s: %d %s%s, scaled as %s%s", view->name,
         view->is_text ? fitted->width : view->width, view->is_text ? "words" : "numbers", kept,
         scaling_names[fitted->scaling], lacking);
}

static void describe_problem(const problem *task, int64_t test_rows, const int32_t *class_counts)
{
    const graft_model *model = task->model;
    note(task->context,
         "%d training rows, %d of them labelled, in %d classes; %" PRId64 " test rows",
         task->labels.rows, task->labelled_count, task->labels.classes, test_rows);
    describe_classes(task, class_counts);
    for (int32_t v = 0; v < model->layout.view_count; v++)
        describe_view(task, v);
    note(task->context, "%s on %s (%s), with %s products", graft_model_method(model),
         task->on->name, task->on->description, task->on->bf16 ? "bf16" : "fp32");
}

graft_status prepare_problem(graft_context *context, const graft_data *data,
                             const graft_model *model, arena *memory, problem *task)
{
    selection training = training_rows(memory, data);
    int32_t inputs = model_inputs(model), labelled_count = 0;
    const int32_t *classes = match_classes(memory, data, model);
    int32_t *labels = ON_HOST(memory, int32_t, training.count),
            *groups = ON_HOST(memory, int32_t, training.count);
    int32_t *labelled = ON_HOST(memory, int32_t, training.count);
    int32_t *class_counts = ON_HOST(memory, int32_t, model->classes.count);
    float *label_shares = ON_HOST(memory, float, model->classes.count);
    float *sample_shares = ON_HOST(memory, float, model->classes.count);
    double *sampled = ON_HOST(memory, double, model->classes.count), sample_size = 0;
    matrix *views = ON_HOST(memory, matrix, inputs);
    resident *corpus = ON_HOST(memory, resident, inputs);
    for (int32_t i = 0; !memory->failed && i < inputs; i++) {
        views[i] = transform_apply(memory, &model->transforms[i], &training);
        if (!memory->failed)
            corpus[i] = resident_upload(memory, &views[i]);
    }
    TRY(device_status(context, memory));
    for (int32_t i = 0; i < training.count; i++) {
        const row_facts *facts = &data->facts[training.rows[i]];
        labels[i] = facts->role == GRAFT_ROWS_TRAINING ? classes[facts->label] : NO_LABEL;
        groups[i] = facts->group;
        if (labels[i] == NO_LABEL)
            continue;
        double weight = facts->is_suggested ? suggested_weight : 1;
        labelled[labelled_count++] = i;
        class_counts[labels[i]]++;
        sampled[labels[i]] += weight;
        sample_size += weight;
    }
    for (int32_t c = 0; c < model->classes.count; c++) {
        label_shares[c] = (float)class_counts[c] / (float)labelled_count;
        sample_shares[c] = (float)sampled[c] / (float)sample_size;
    }
    int32_t *numbers = ON_HOST(memory, int32_t, training.count);
    input_totals *totals = ON_HOST(memory, input_totals, inputs);
    for (int32_t i = 0; !memory->failed && i < inputs; i++) {
        const matrix *view = &views[i];
        totals[i].sums = ON_HOST(memory, double, view->width);
        totals[i].entries = view->is_sparse ? view->starts[view->rows] : 0;
        for (int64_t e = 0; !memory->failed && e < totals[i].entries; e++) {
            totals[i].sums[view->columns[e]] += view->values[e];
            totals[i].mean += (double)view->values[e] / view->width;
        }
    }
    TRY(device_status(context, memory));
    count_up(numbers, training.count);
    *task = (problem){.all_rows = training.count,
                      .numbers = numbers,
                      .totals = totals,
                      .context = context,
                      .on = memory->on,
                      .model = model,
                      .views = views,
                      .corpus = corpus,
                      .labels = {training.count, model->classes.count, labels, groups},
                      .labelled = labelled,
                      .labelled_count = labelled_count,
                      .label_shares = label_shares,
                      .sample_shares = sample_shares,
                      .sample_size = (float)sample_size};
    describe_problem(task, data->rows - training.count, class_counts);
    return GRAFT_OK;
}
