/* A stack of layers with ReLU between them, run forwards and backwards. */
#ifndef GRAFT_CHAIN_H
#define GRAFT_CHAIN_H

#include "host/base/settings.h"
#include "host/run/batches.h"
#include "host/run/trainer.h"

typedef struct {
    int32_t layers;
    int32_t widths[MOST_WIDTHS + 1]; // the input's first
    bool ends_linear;
    int64_t offset; // in a member's block
} chain;

int64_t chain_size(const chain *stack);

/* Blocks of weights, or of gradients, for a range of members. */
typedef struct {
    float *first;
    int64_t size;
    int32_t members;
} blocks;

layer chain_layer(const chain *stack, int32_t index, blocks from);

/* Dropout of a sparse input or jitter of a dense one, and dropout between the layers. */
typedef struct {
    draw_stream stream; // of the range's first member
    const uint32_t *step;
    const int32_t *sources; // [rows] in the corpus
    float input_dropout, input_spread, dropout;
    uint32_t first_column; // of the chain's draws; it takes one for each input and node
    float *input;          // [members, …] with its noise
} noise;

/* A chain with room for its activations. It reads either a batch, which the members share, or
 * activations. */
typedef struct {
    chain stack;
    float *outputs[MOST_WIDTHS], *gradients[MOST_WIDTHS]; // [members, rows, width]
    const noise *noise;                                   // optional, for a batch
    const batch *shared_input;
    const float *input;
    int32_t rows;
} pass;

/* `member_rows` is the most members times the most rows. */
pass pass_plan(arena *memory, chain stack, int64_t member_rows, bool with_gradients);

/* Both return the last layer's output, which is the input if there is no layer. */
const float *pass_from_batch(device *on, pass *run, blocks weights, const batch *input);
const float *pass_from(device *on, pass *run, blocks weights, const float *input, int32_t rows);

/* Where the caller puts the gradient by the last output. */
static inline float *pass_gradient(const pass *run)
{
    return run->gradients[run->stack.layers - 1];
}

/* Undoes the latest forward pass. `input_gradient` is NULL after one from a batch. */
void pass_backward(device *on, const pass *run, blocks weights, blocks gradient,
                   float *input_gradient);

#endif
