/* Decoding against a sparse target t, with the loss and all gradients:
 *
 *   z = y Wᵀ + c
 *   sigmoid:  loss = Σ log(1 + eᶻ) − t z     D = scale (sigmoid(z) − t)
 *   squared:  loss = Σ (z − t)²              D = scale 2 (z − t)
 *   softmax:  loss = −Σ t log softmax(z)     D = scale (rowsum(t) softmax(z) − t)
 *   dW = Dᵀ y      dc = colsum(D)      dy = D W */
#include <math.h>
#include <string.h>

#include "kernels/reference/reference.h"

size_t reference_decode_scratch(device *on, int32_t members, int32_t rows, int32_t nodes,
                                int32_t words)
{
    return 2 * (size_t)words;
}

/* Returns one row's loss, and leaves its derivative in z. */
static double loss_and_errors(decoder_loss kind, float *z, const float *t, int32_t words)
{
    double loss = 0, top = z[0], sum = 0, total = 0;
    for (int32_t word = 0; kind == LOSS_SOFTMAX && word < words; word++)
        top = fmax(top, z[word]);
    for (int32_t word = 0; kind == LOSS_SOFTMAX && word < words; word++) {
        sum += exp(z[word] - top);
        total += t[word];
    }
    for (int32_t word = 0; word < words; word++) {
        double logit = z[word], target = t[word];
        if (kind == LOSS_SIGMOID) {
            loss += fmax(logit, 0) + log1p(exp(-fabs(logit))) - target * logit;
            z[word] = (float)(1 / (1 + exp(-logit)) - target);
        } else if (kind == LOSS_SQUARED) {
            loss += (logit - target) * (logit - target);
            z[word] = (float)(2 * (logit - target));
        } else {
            loss += target * (top + log(sum) - logit);
            z[word] = (float)(total * exp(logit - top) / sum - target);
        }
    }
    return loss;
}

static void decode_row(const decode_args *a, int64_t m, int32_t r)
{
    int32_t nodes = a->decoder.inputs, words = a->decoder.outputs;
    int64_t row = m * a->target.rows + r;
    const float *y = a->codes + row * nodes, *w = a->decoder.weights + m * a->decoder.stride;
    float *z = a->scratch, *t = a->scratch + words;
    for (int64_t word = 0; word < words; word++) {
        double sum = a->decoder.bias[m * a->decoder.stride + word];
        for (int32_t j = 0; j < nodes; j++)
            sum += y[j] * w[word * nodes + j];
        z[word] = (float)sum;
        t[word] = 0;
    }
    for (int32_t e = a->target.row_starts[r]; e < a->target.row_starts[r + 1]; e++)
        if (a->target.columns[e] >= 0)
            t[a->target.columns[e]] = a->target.values[e];
    a->row_losses[row] = (float)loss_and_errors(a->loss, z, t, words);
    for (int64_t word = 0; a->gradient.weights && word < words; word++) {
        float d = a->scale * z[word], *dw = a->gradient.weights + m * a->gradient.stride;
        a->gradient.bias[m * a->gradient.stride + word] += d;
        for (int32_t j = 0; j < nodes; j++) {
            dw[word * nodes + j] += d * y[j];
            a->code_gradient[row * nodes + j] += d * w[word * nodes + j];
        }
    }
}

void reference_decode(device *on, const decode_args *a)
{
    size_t nodes = a->decoder.inputs, words = a->decoder.outputs, rows = a->target.rows;
    for (int64_t m = 0; m < a->members; m++) {
        if (a->gradient.weights) {
            memset(a->gradient.weights + m * a->gradient.stride, 0, words * nodes * sizeof(float));
            memset(a->gradient.bias + m * a->gradient.stride, 0, words * sizeof(float));
            memset(a->code_gradient + m * rows * nodes, 0, rows * nodes * sizeof(float));
        }
        for (int32_t r = 0; r < a->target.rows; r++)
            decode_row(a, m, r);
    }
}
