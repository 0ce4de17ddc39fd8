/* Losses on dense outputs, a warp to a row. */
#include "kernels/cuda/threads.cuh"

static __global__ void squared_error_rows(squared_error_args a)
{
    int64_t r = my_row(), row = my_member() * a.rows + r;
    if (r >= a.rows)
        return;
    float loss = 0;
    for (int32_t j = my_lane(); j < a.width; j += WARP) {
        float error = a.output[row * a.width + j] - a.target[r * a.width + j];
        loss += error * error;
        a.gradient[row * a.width + j] = 2 * a.scale * error;
    }
    loss = warp_sum(loss);
    if (my_lane() == 0)
        a.row_losses[row] = loss;
}

void cuda_squared_error(device *on, const squared_error_args *a)
{
    LAUNCH(on, squared_error_rows, warp_each(a->rows, a->members), BLOCK, *a);
}

static __global__ void softmax_rows(softmax_args a)
{
    int64_t r = my_row(), row = my_member() * a.rows + r;
    if (r >= a.rows)
        return;
    const float *z = a.logits + row * a.classes;
    float top = -INFINITY, sum = 0;
    for (int32_t c = my_lane(); c < a.classes; c += WARP)
        top = fmaxf(top, z[c]);
    top = warp_max(top);
    for (int32_t c = my_lane(); c < a.classes; c += WARP)
        sum += expf(z[c] - top);
    sum = warp_sum(sum);

    int32_t label = a.labels ? a.labels[my_member() * a.labels_stride + r] : -1;
    float weight = label < 0 ? 0 : a.weights ? a.weights[r] : 1, loss = 0;
    for (int32_t c = my_lane(); c < a.classes; c += WARP) {
        float target = (1 - a.smoothing) * (float)(c == label) + a.smoothing / (float)a.classes;
        float p = expf(z[c] - top) / sum;
        loss += target * (top - z[c]);
        a.output[row * a.classes + c] = a.labels ? a.scale * weight * (p - target) : p;
    }
    loss = warp_sum(loss);
    if (a.labels && my_lane() == 0)
        a.row_losses[row] = weight * (logf(sum) + loss);
}

void cuda_softmax(device *on, const softmax_args *a)
{
    LAUNCH(on, softmax_rows, warp_each(a->rows, a->members), BLOCK, *a);
}
