/* Linear classifiers. Each class's ascent is a chain of rows by itself, so it takes one warp, whose
 * lanes share a row's features. */
#include "kernels/cuda/threads.cuh"
#include "kernels/formulas.h"

/* Calls visit(value, weight) for every `step`-th feature of a row, from the `first`. */
template <typename visitor>
static __device__ void each_feature(const linear_set &h, int64_t row, int64_t c, int32_t first,
                                    int32_t step, visitor visit)
{
    float *w = h.weights + my_member() * (h.words + h.nodes) * h.classes + c;
    for (int64_t e = h.sparse.starts[row] + first; e < h.sparse.starts[row + 1]; e += step)
        visit(h.sparse.values[e], w[(int64_t)h.sparse.columns[e] * h.classes]);
    for (int64_t j = first; j < h.nodes; j += step)
        visit(h.dense[row * h.nodes + j], w[(h.words + j) * h.classes]);
}

static __global__ void find_margins(margins_args a)
{
    const linear_set &h = a.heads;
    int64_t count = (int64_t)h.rows * h.classes;
    if (my_item() >= count)
        return;
    float margin = 0;
    each_feature(h, my_item() / h.classes, my_item() % h.classes, 0, 1,
                 [&](float x, const float &w) { margin += x * w; });
    a.margins[my_member() * count + my_item()] = margin;
}

void cuda_margins(device *on, const margins_args *a)
{
    const linear_set &h = a->heads;
    LAUNCH(on, find_margins, thread_each((int64_t)h.rows * h.classes, h.members), BLOCK, *a);
}

static __global__ void ascend_classes(ascend_args a)
{
    const linear_set &h = a.heads;
    int32_t c = my_block();
    for (int32_t i = 0; i < a.visits; i++) {
        int64_t row = a.order[i], place = my_member() * h.rows + row;
        if (a.labels[place] < 0)
            continue;
        float margin = 0, squares = 0, before = a.duals[place * h.classes + c];
        each_feature(h, row, c, my_lane(), WARP, [&](float x, const float &w) {
            margin += x * w;
            squares += x * x;
        });
        squares = warp_sum(squares);
        float dual = best_dual(c == a.labels[place] ? 1 : -1, warp_sum(margin) - squares * before,
                               a.costs[row], squares);
        __syncwarp(); // every lane has read the dual
        if (my_lane() == 0)
            a.duals[place * h.classes + c] = dual;
        if (dual != before)
            each_feature(h, row, c, my_lane(), WARP,
                         [&](float x, float &w) { w += (dual - before) * x; });
        __syncwarp(); // the next row's lanes meet other weights
    }
}

void cuda_ascend(device *on, const ascend_args *a)
{
    LAUNCH(on, ascend_classes, block_each(a->heads.classes, a->heads.members), WARP, *a);
}
