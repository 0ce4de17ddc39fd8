/* Where each random number lies in Philox4x32-10's space. Checkpoints depend on this layout:
 *
 *   key     = (seed's low half, seed's high half)
 *   counter = (column, row, step, serial << 8 | purpose)
 *
 * and a draw is the first word of the result. */
#ifndef GRAFT_DRAW_H
#define GRAFT_DRAW_H

#include <stdint.h>

#ifdef __CUDACC__
#define ON_ANY_DEVICE __host__ __device__ static inline
#else
#define ON_ANY_DEVICE static inline
#endif

typedef enum {
    DRAW_WEIGHTS = 1,
    DRAW_NOISE = 2,
    DRAW_SHUFFLE = 3,
    DRAW_BLOCKS = 4,
    DRAW_WINDOW = 5,
    DRAW_TEST_ROWS = 6,
    DRAW_KEPT_LABELS = 7,
    DRAW_PARTS = 8,
    DRAW_HEADS = 9,
    DRAW_CHECK = 10,
    DRAW_LAYER_NOISE = 11,
    DRAW_VIEWS = 12,
    DRAW_SAMPLE = 13,
    DRAW_VISITS = 14,
    DRAW_PARTNERS = 15,
    DRAW_CENTRES = 16,
    DRAW_WORDS = 17
} draw_purpose;

/* A model's serial is phase * MOST_MEMBERS + member. */
enum { MOST_MEMBERS = 1024 };

typedef struct {
    uint64_t seed;
    draw_purpose purpose;
    uint32_t serial;
} draw_stream;

ON_ANY_DEVICE uint32_t draw_tag(draw_stream stream, uint32_t member)
{
    return (stream.serial + member) << 8 | (uint32_t)stream.purpose;
}

/* Uniform in [-1, 1), and exact, so that every device gets the same float. */
ON_ANY_DEVICE float draw_signed_unit(uint32_t bits)
{
    return (float)((int32_t)(bits >> 8) - (1 << 23)) / (float)(1 << 23);
}

#endif
