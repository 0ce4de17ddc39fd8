/* Losses on dense outputs. */
#include "kernels/cpu/simd/functions.h"
#include "kernels/cpu/simd/simd.h"

static void squared_error_rows(const void *args, span rows)
{
    const squared_error_args *a = args;
    int64_t width = a->width;
    float scale = 2 * a->scale;
    for (int64_t r = rows.first; r < rows.last; r++) {
        int64_t row = rows.member * a->rows + r;
        const float *z = a->output + row * width, *t = a->target + r * width;
        float *gradient = a->gradient + row * width;
        vector squares = splat(0);
        for (int64_t j = 0; j < width; j += LANES) {
            vector error = load_some(z + j, width - j) - load_some(t + j, width - j);
            squares += error * error;
            store_some(gradient + j, scale * error, width - j);
        }
        a->row_losses[row] = sum_lanes(squares);
    }
}

void SIMD(squared_error)(device *on, const squared_error_args *a)
{
    parallel_spans(on, (workload){a->members, a->rows, 8, 8L * a->width}, squared_error_rows, a);
}

INLINE vector load_logits(const float *z, int64_t count)
{
    return choose(lanes_below(count), load_some(z, count), splat(-INFINITY));
}

/* out = scale (softmax(z) − t), for the label's smoothed target t. Returns log Σ eᶻ − t·z. */
static float softmax_row(const float *z, int64_t classes, int32_t label, float smoothing,
                         float scale, float *out)
{
    vector top = splat(-INFINITY), sums = splat(0);
    for (int64_t c = 0; c < classes; c += LANES)
        top = larger(load_logits(z + c, classes - c), top);
    top = largest_lane(top);
    for (int64_t c = 0; c < classes; c += LANES)
        sums += exp_negative(load_logits(z + c, classes - c) - top);
    float sum = sum_lanes(sums), factor = scale / sum, floor = smoothing / (float)classes;
    vector gaps = splat(0), peak = splat(scale * (1 - smoothing));
    for (int64_t c = 0; c < classes; c += LANES) {
        vector gap = load_logits(z + c, classes - c) - top;
        vector p = factor * exp_negative(gap) - scale * floor;
        gaps += zero_where(~lanes_below(classes - c), gap);
        store_some(out + c, p - zero_where(LANE_NUMBERS + (int32_t)c != label, peak), classes - c);
    }
    if (label < 0)
        return 0;
    return logf(sum) + (1 - smoothing) * (top[0] - z[label]) - floor * sum_lanes(gaps);
}

static void softmax_rows(const void *args, span rows)
{
    const softmax_args *a = args;
    for (int64_t r = rows.first; r < rows.last; r++) {
        int64_t row = rows.member * a->rows + r;
        const float *z = a->logits + row * a->classes;
        float *out = a->output + row * a->classes, weight = a->weights ? a->weights[r] : 1;
        int32_t label = a->labels ? a->labels[rows.member * a->labels_stride + r] : -1;
        if (!a->labels) {
            softmax_row(z, a->classes, -1, 0, 1, out);
        } else if (label < 0) {
            memset(out, 0, a->classes * sizeof *out);
            a->row_losses[row] = 0;
        } else {
            a->row_losses[row] =
                weight * softmax_row(z, a->classes, label, a->smoothing, weight * a->scale, out);
        }
    }
}

void SIMD(softmax)(device *on, const softmax_args *a)
{
    parallel_spans(on, (workload){a->members, a->rows, 8, 500 + 40L * a->classes}, softmax_rows, a);
}
