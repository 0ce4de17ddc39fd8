/* A batch of sparse rows, and its index by column.
 *
 * Integer atomics count each column's entries and give each one a place in order of arrival. That
 * order differs from run to run, so each entry then finds its final place by counting the earlier
 * entries of its column, of which there is at most one a row. */
#include "kernels/cuda/threads.cuh"
#include "kernels/formulas.h"

struct sorting_space {
    int32_t *counts;   // [width]
    int32_t *arrivals; // [capacity] for each entry, how many of its column came before it
    int32_t *unsorted; // [capacity] entries by column, in order of arrival
};

template <typename measure> static __device__ int32_t sum_lengths(stretch items, measure length_of)
{
    int32_t sum = 0;
    for (int64_t i = items.first; i < items.end; i++)
        sum += length_of((int32_t)i);
    return sum;
}

/* starts[i] = the sum of the lengths before the i-th, for i up to `count`. */
template <typename measure>
static __device__ void write_starts(int32_t *starts, int32_t count, const int32_t *totals,
                                    int32_t blocks, measure length_of)
{
    stretch mine = my_stretch(count, blocks);
    running_sum sum = grid_scan(sum_lengths(mine, length_of), totals, blocks);
    for (int64_t i = mine.first; i < mine.end; i++) {
        starts[i] = sum.before;
        sum.before += length_of((int32_t)i);
    }
    if (my_item() == 0)
        starts[count] = sum.total;
}

static __global__ void start_rows(gather_sparse_args a)
{
    write_starts(a.batch.row_starts, a.batch.rows, nullptr, 1, [&](int32_t r) {
        int32_t source = chosen_row(a.choice, r);
        return (int32_t)(a.corpus.starts[source + 1] - a.corpus.starts[source]);
    });
}

static __global__ void copy_and_count(gather_sparse_args a, sorting_space space)
{
    const sparse_batch &x = a.batch;
    int32_t r = my_block();
    int32_t source = chosen_row(a.choice, r);
    int64_t shift = a.corpus.starts[source] - x.row_starts[r];
    if (my_thread() == 0)
        x.sources[r] = source;
    for (int32_t e = x.row_starts[r] + my_thread(); e < x.row_starts[r + 1]; e += BLOCK) {
        int32_t column = a.corpus.columns[shift + e];
        x.columns[e] = column;
        x.values[e] = a.corpus.values[shift + e];
        space.arrivals[e] = atomicAdd(&space.counts[column], 1);
    }
}

/* `unsorted` is still free, and holds the blocks' totals. */
static __global__ void total_columns(sparse_batch x, sorting_space space, int32_t blocks)
{
    leave_total(sum_lengths(my_stretch(x.width, blocks),
                            [&](int32_t column) { return space.counts[column]; }),
                space.unsorted);
}

static __global__ void start_columns(sparse_batch x, sorting_space space, int32_t blocks)
{
    write_starts(x.column_starts, x.width, space.unsorted, blocks,
                 [&](int32_t column) { return space.counts[column]; });
}

static __global__ void place_as_arrived(sparse_batch x, sorting_space space)
{
    int64_t e = my_item();
    if (e < x.row_starts[x.rows])
        space.unsorted[x.column_starts[x.columns[e]] + space.arrivals[e]] = (int32_t)e;
}

static __global__ void place_in_row_order(sparse_batch x, sorting_space space)
{
    int32_t r = my_block();
    for (int32_t e = x.row_starts[r] + my_thread(); e < x.row_starts[r + 1]; e += BLOCK) {
        int32_t first = x.column_starts[x.columns[e]], end = x.column_starts[x.columns[e] + 1];
        int32_t place = first;
#pragma unroll 16
        for (int32_t i = first; i < end; i++)
            place += space.unsorted[i] < e;
        x.column_rows[place] = r;
        x.column_entries[place] = e;
    }
}

void cuda_gather_sparse(device *on, const gather_sparse_args *a)
{
    const sparse_batch &x = a->batch;
    sorting_space space = {x.scratch, x.scratch + x.width, x.scratch + x.width + x.capacity};
    on->ops.zero(on, space.counts, x.width * sizeof *space.counts);
    LAUNCH(on, start_rows, 1, BLOCK, *a);
    LAUNCH(on, copy_and_count, block_each(x.rows), BLOCK, *a, space);
    int32_t blocks = std::clamp(x.capacity, 1, scan_blocks(x.width));
    if (blocks > 1)
        LAUNCH(on, total_columns, blocks, BLOCK, x, space, blocks);
    LAUNCH(on, start_columns, blocks, BLOCK, x, space, blocks);
    LAUNCH(on, place_as_arrived, thread_each(x.capacity), BLOCK, x, space);
    LAUNCH(on, place_in_row_order, block_each(x.rows), BLOCK, x, space);
}
