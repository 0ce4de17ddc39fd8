/* Random orders that depend on nothing but the stream and the step. */
#ifndef GRAFT_SHUFFLE_H
#define GRAFT_SHUFFLE_H

#include "kernels/draw.h"

/* 0, 1, 2, … */
void count_up(int32_t *items, int32_t count);

/* Fisher–Yates from the top: item i changes places with item ⌊draw(step, part, i) (i + 1) / 2³²⌋.
 */
void shuffle(int32_t *items, int32_t count, draw_stream stream, uint32_t step, uint32_t part);

/* Of the one shuffle that a run's rows get before any epoch, with step and part 0. */
static inline draw_stream global_shuffle(uint64_t seed)
{
    return (draw_stream){seed, DRAW_SHUFFLE, 0};
}

/* Fills places[count] with where that shuffle puts each item. */
void places_in_shuffle(int32_t *places, int32_t count, draw_stream stream);

enum { BLOCK_ROWS = 1024, WINDOW_ROWS = 16 * BLOCK_ROWS };

/* One epoch's order of rows that have had their global shuffle: the blocks are permuted, then
 * each window is shuffled, so a reader needs only one window at a time.
 * `blocks` is scratch for count / BLOCK_ROWS + 1 numbers. */
void epoch_order(const int32_t *shuffled, int32_t count, draw_stream stream, uint32_t epoch,
                 int32_t *blocks, int32_t *order);

/* The same in parts. */
typedef struct {
    draw_stream stream;
    int32_t count;
    int32_t *order; // of the blocks
    uint32_t epoch;
    int32_t last_place; // of the last block, which may be short
} epoch_blocks;

typedef struct {
    int32_t first, rows;
} row_run;

void shuffle_blocks(epoch_blocks *blocks, uint32_t epoch);

/* The rows from that place of the permuted blocks to its block's end. */
row_run run_at(const epoch_blocks *blocks, int32_t place);
void shuffle_window(const epoch_blocks *blocks, int32_t window, int32_t *items);

#endif
