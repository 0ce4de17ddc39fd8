#include "host/base/shuffle.h"

#include <string.h>

#include "host/base/memory.h"
#include "kernels/philox.h"

void count_up(int32_t *items, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        items[i] = i;
}

static void exchange(int32_t *items, int32_t i, draw_stream stream, uint32_t step, uint32_t part)
{
    uint64_t j = (uint64_t)draw(stream, 0, step, part, i) * (i + 1) >> 32;
    int32_t item = items[i];
    items[i] = items[j];
    items[j] = item;
}

void shuffle(int32_t *items, int32_t count, draw_stream stream, uint32_t step, uint32_t part)
{
    for (int32_t i = count - 1; i > 0; i--)
        exchange(items, i, stream, step, part);
}

/* The same exchanges backwards give the inverse. */
void places_in_shuffle(int32_t *places, int32_t count, draw_stream stream)
{
    count_up(places, count);
    for (int32_t i = 1; i < count; i++)
        exchange(places, i, stream, 0, 0);
}

void shuffle_blocks(epoch_blocks *blocks, uint32_t epoch)
{
    int32_t last = (blocks->count - 1) / BLOCK_ROWS;
    count_up(blocks->order, last + 1);
    blocks->stream.purpose = DRAW_BLOCKS;
    shuffle(blocks->order, last + 1, blocks->stream, epoch, 0);
    blocks->epoch = epoch;
    for (blocks->last_place = 0; blocks->order[blocks->last_place] != last;)
        blocks->last_place++;
}

row_run run_at(const epoch_blocks *blocks, int32_t place)
{
    int64_t last_rows = (blocks->count - 1) % BLOCK_ROWS + 1, padded = place;
    if (place >= (int64_t)blocks->last_place * BLOCK_ROWS + last_rows)
        padded += BLOCK_ROWS - last_rows;
    int32_t within = (int32_t)(padded % BLOCK_ROWS),
            first = blocks->order[padded / BLOCK_ROWS] * BLOCK_ROWS + within;
    return (row_run){first, LEAST(BLOCK_ROWS - within, blocks->count - first)};
}

void shuffle_window(const epoch_blocks *blocks, int32_t window, int32_t *items)
{
    draw_stream stream = blocks->stream;
    stream.purpose = DRAW_WINDOW;
    shuffle(items, LEAST(WINDOW_ROWS, blocks->count - window * WINDOW_ROWS), stream, blocks->epoch,
            window);
}

void epoch_order(const int32_t *shuffled, int32_t count, draw_stream stream, uint32_t epoch,
                 int32_t *blocks, int32_t *order)
{
    epoch_blocks permuted = {.stream = stream, .count = count, .order = blocks};
    shuffle_blocks(&permuted, epoch);
    for (int32_t filled = 0; filled < count;) {
        row_run run = run_at(&permuted, filled);
        memcpy(order + filled, shuffled + run.first, run.rows * sizeof *order);
        filled += run.rows;
    }
    for (int32_t window = 0; window <= (count - 1) / WINDOW_ROWS; window++)
        shuffle_window(&permuted, window, order + (int64_t)window * WINDOW_ROWS);
}
