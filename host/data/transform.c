/* Choosing a view's scaling, and fitting it. */
#include "host/data/transform.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "host/data/stems.h"
#include "host/data/vocabulary.h"

const char *const scaling_names[SCALING_COUNT] = {"presence", "log-l2",  "l2",
                                                  "tf-idf",   "z-score", "root-z-score"};

/* Real numbers stay sparse from this width, if a tenth or less is filled. */
enum { SPARSE_WIDTH = 100 };
enum { SHORT_TEXT_WORDS = 25, STEM_LENGTH = 5 };
/* Longer rows than the papers' carry the first layer out of its linear range sooner. */
static const float usual_length = 3;

static const raw_view *raw(const selection *of)
{
    return &of->data->views[of->view];
}

int64_t count_entries(const selection *of)
{
    int64_t count = 0;
    for (int32_t i = 0; i < of->count; i++)
        count += raw(of)->ends[of->rows[i]] - row_start(raw(of), of->rows[i]);
    return count;
}

static double filled_share(const selection *of)
{
    return (double)count_entries(of) / of->count / of->data->layout.views[of->view].width;
}

static bool is_negative(float value)
{
    return value < 0;
}

static bool is_no_count(float value)
{
    return value < 0 || value > floorf(value);
}

static bool any_value(const selection *of, bool (*is_such)(float))
{
    const raw_view *view = raw(of);
    for (int32_t i = 0; i < of->count; i++)
        for (int64_t e = row_start(view, of->rows[i]); e < view->ends[of->rows[i]]; e++)
            if (is_such(view->entries[e].value))
                return true;
    return false;
}

/* Rows that lack the view would look full. If all do, they stay. */
static graft_status rows_with_view(graft_context *context, arena *memory, selection *rows)
{
    int32_t *kept = ON_HOST(memory, int32_t, rows->count), count = 0;
    if (!kept)
        return OUT_OF_MEMORY(context);
    for (int32_t i = 0; i < rows->count; i++)
        if (!lacks_view(rows->data, rows->view, rows->rows[i]))
            kept[count++] = rows->rows[i];
    if (count) {
        rows->rows = kept;
        rows->count = count;
    }
    return GRAFT_OK;
}

typedef struct {
    double sum, squares; // the squares are about the mean
    int32_t stored, empty;
} moments;

static double mean_of(const moments *column, int32_t rows)
{
    return column->sum / GREATEST(rows - column->empty, 1);
}

static void sum_moments(const selection *of, scaling rule, moments *columns)
{
    const raw_view *view = raw(of);
    for (int pass = 0; pass < 2; pass++)
        for (int32_t i = 0; i < of->count; i++)
            for (int64_t e = row_start(view, of->rows[i]); e < view->ends[of->rows[i]]; e++) {
                moments *column = &columns[view->entries[e].column];
                double value = before_shift(rule, view->entries[e].value);
                if (pass == 0) {
                    column->stored++;
                    column->empty += isnan(value) != 0;
                    column->sum += isnan(value) ? 0 : value;
                } else if (!isnan(value)) {
                    column->squares += pow(value - mean_of(column, of->count), 2);
                }
            }
}

/* Whether columns that are nearly always filled outweigh the rest, as an age and an income do among
 * one-hot columns. The commonest words of a text never do. */
static bool has_measurements(const moments *columns, int32_t width, int32_t rows)
{
    double filled = 0, others = 0;
    for (int32_t j = 0; j < width; j++)
        *(columns[j].stored > 0.9 * rows ? &filled : &others) += fabs(columns[j].sum);
    return filled > 3 * others;
}

static moments *moments_of(const selection *training, scaling rule)
{
    moments *columns = calloc(training->data->layout.views[training->view].width, sizeof *columns);
    if (columns)
        sum_moments(training, rule, columns);
    return columns;
}

static graft_status choose_for_rows(graft_context *context, const selection *training,
                                    scaling *rule)
{
    const view_layout *view = &training->data->layout.views[training->view];
    *rule = SCALING_LOG_L2;
    if (view->is_text)
        return GRAFT_OK;
    moments *columns = moments_of(training, SCALING_Z);
    if (!columns)
        return OUT_OF_MEMORY(context);
    double share = filled_share(training);
    if (share >= 0.5 || has_measurements(columns, view->width, training->count))
        *rule = SCALING_Z;
    else if (any_value(training, is_no_count))
        *rule = view->width >= SPARSE_WIDTH && share <= 0.1 ? SCALING_L2 : SCALING_Z;
    free(columns);
    return GRAFT_OK;
}

graft_status choose_scaling(graft_context *context, const selection *training, scaling *rule)
{
    arena memory = {0};
    selection rows = *training;
    graft_status status = rows_with_view(context, &memory, &rows);
    if (status == GRAFT_OK)
        status = choose_for_rows(context, &rows, rule);
    arena_free(&memory);
    return status;
}

/* Dividing by √width makes a row about as long as in a sparse view, so that a wide view does not
 * drown a narrow one. A constant column gets the scale 0: the network has never seen it move. */
static graft_status fit_z_scores(graft_context *context, const selection *training,
                                 transform *fitted)
{
    int32_t width = training->data->layout.views[training->view].width, rows = training->count;
    moments *columns = moments_of(training, fitted->scaling);
    fitted->width = width;
    fitted->shift = calloc(width, sizeof(float));
    fitted->scale = calloc(width, sizeof(float));
    bool allocated = columns && fitted->shift && fitted->scale;
    for (int32_t j = 0; allocated && j < width; j++) {
        double mean = mean_of(&columns[j], rows);
        double squares = columns[j].squares + mean * mean * (rows - columns[j].stored);
        double deviation = sqrt(squares / GREATEST(rows - columns[j].empty, 1));
        fitted->shift[j] = (float)mean;
        fitted->scale[j] = deviation > FLT_MIN + 1e-9 * fabs(mean)
                               ? (float)(fitted->length / deviation / sqrt(width))
                               : 0;
    }
    free(columns);
    return allocated ? GRAFT_OK : OUT_OF_MEMORY(context);
}

static graft_status fit(graft_context *context, const selection *training,
                        transform_request request, transform *fitted)
{
    bool paper = follows_paper(request.resolved);
    fitted->length = paper || request.use == FOR_WORD_HEAD ? 1 : usual_length;
    if (request.use == FOR_COTRAIN)
        TRY(choose_for_rows(context, training, &fitted->scaling));
    else
        fitted->scaling = paper ? SCALING_PRESENCE : SCALING_TF_IDF;
    if (!paper && fitted->scaling == SCALING_Z && !any_value(training, is_negative))
        fitted->scaling = SCALING_ROOT_Z;
    return is_dense(fitted) ? fit_z_scores(context, training, fitted)
                            : choose_vocabulary(context, training, request, fitted);
}

graft_status transform_fit(graft_context *context, const selection *training,
                           transform_request request, transform *fitted)
{
    arena memory = {0};
    selection rows = *training;
    fitted->view = training->view;
    graft_status status = rows_with_view(context, &memory, &rows);
    stemmed longer = {0};
    if (status == GRAFT_OK && !follows_paper(request.resolved) &&
        rows.data->layout.views[rows.view].is_text &&
        count_entries(&rows) / rows.count < SHORT_TEXT_WORDS) {
        fitted->stem_length = STEM_LENGTH;
        status =
            add_stems(&memory, &rows, STEM_LENGTH, &longer) ? GRAFT_OK : OUT_OF_MEMORY(context);
        rows = longer.rows;
    }
    if (status == GRAFT_OK)
        status = fit(context, &rows, request, fitted);
    view_free(&longer.view);
    arena_free(&memory);
    return status;
}

void transform_free(transform *fitted)
{
    list_free(&fitted->words);
    free(fitted->columns);
    free(fitted->shift);
    free(fitted->scale);
    *fitted = (transform){0};
}
