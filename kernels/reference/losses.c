/* Losses on dense outputs. */
#include <math.h>

#include "kernels/reference/reference.h"

/* loss = Σ (z − t)²,  dz = scale 2 (z − t) */
void reference_squared_error(device *on, const squared_error_args *a)
{
    for (int64_t row = 0; row < (int64_t)a->members * a->rows; row++) {
        const float *t = a->target + row % a->rows * a->width;
        double loss = 0;
        for (int32_t j = 0; j < a->width; j++) {
            float error = a->output[row * a->width + j] - t[j];
            loss += error * error;
            a->gradient[row * a->width + j] = 2 * a->scale * error;
        }
        a->row_losses[row] = (float)loss;
    }
}

/* p = softmax(z). With labels, and t = (1 − smoothing) onehot(label) + smoothing / classes:
 *
 *   loss = −weight Σ t log p      dz = scale weight (p − t)
 *
 * and both are 0 for a row with no label. */
void reference_softmax(device *on, const softmax_args *a)
{
    for (int64_t row = 0; row < (int64_t)a->members * a->rows; row++) {
        const float *z = a->logits + row * a->classes;
        float *out = a->output + row * a->classes;
        double top = z[0], sum = 0;
        for (int32_t c = 1; c < a->classes; c++)
            top = fmax(top, z[c]);
        for (int32_t c = 0; c < a->classes; c++)
            sum += exp(z[c] - top);
        for (int32_t c = 0; c < a->classes; c++)
            out[c] = (float)(exp(z[c] - top) / sum);
        if (!a->labels)
            continue;
        int32_t label = a->labels[row / a->rows * a->labels_stride + row % a->rows];
        double weight = label < 0 ? 0 : a->weights ? a->weights[row % a->rows] : 1, loss = 0;
        for (int32_t c = 0; c < a->classes; c++) {
            double target = (1.0 - a->smoothing) * (c == label) + (double)a->smoothing / a->classes;
            out[c] = (float)(a->scale * weight * (out[c] - target));
            loss += target * (log(sum) + top - z[c]);
        }
        a->row_losses[row] = (float)(weight * loss);
    }
}
