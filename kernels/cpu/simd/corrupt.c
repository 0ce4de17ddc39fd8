/* Noise: kernels/philox.h's draws, a vector at a time. */
#include "kernels/cpu/simd/simd.h"
#include "kernels/philox.h"

/* A word of the counter in the low half of each lane. The high halves may hold anything. */
typedef uint64_t vector_wide __attribute__((vector_size(4 * LANES)));

INLINE vector_wide times(vector_wide words, uint32_t factor)
{
#if defined(__AVX512F__)
    return (vector_wide)_mm512_mul_epu32((__m512i)words, _mm512_set1_epi64(factor));
#elif defined(__AVX2__)
    return (vector_wide)_mm256_mul_epu32((__m256i)words, _mm256_set1_epi64x(factor));
#else
    return (words & UINT32_MAX) * factor;
#endif
}

INLINE vector_wide draw_halves(uint64_t seed, vector_wide columns, const uint32_t rest[3])
{
    vector_wide zero = {0}, c0 = columns, c1 = zero + rest[0], c2 = zero + rest[1],
                c3 = zero + rest[2];
    UNROLLED_FOR (uint32_t round = 0; round < 10; round++) {
        vector_wide first = times(c0, PHILOX_M4x32_0), second = times(c2, PHILOX_M4x32_1);
        c0 = second >> 32 ^ c1 ^ ((uint32_t)seed + round * PHILOX_W32_0);
        c2 = first >> 32 ^ c3 ^ ((uint32_t)(seed >> 32) + round * PHILOX_W32_1);
        c1 = second;
        c3 = first;
    }
    return c0;
}

INLINE vector_unsigned draw_lanes(uint64_t seed, vector_bits columns, const uint32_t rest[3])
{
    vector_wide even = draw_halves(seed, (vector_wide)columns, rest);
    vector_wide odd = draw_halves(seed, (vector_wide)columns >> 32, rest);
    return (vector_unsigned)((even & UINT32_MAX) | odd << 32);
}

static void corrupt_rows(const void *args, span rows)
{
    const corrupt_args a = *(const corrupt_args *)args;
    const sparse_batch *x = &a.batch;
    float *values = a.values + rows.member * x->capacity;
    for (int64_t r = rows.first; r < rows.last; r++) {
        const uint32_t rest[] = {x->sources[r], *a.step, draw_tag(a.stream, rows.member)};
        int32_t end = x->row_starts[r + 1];
        for (int32_t e = x->row_starts[r]; e < end; e += LANES) {
            vector_bits columns = (vector_bits)load_some((const float *)x->columns + e, end - e);
            vector_unsigned bits = draw_lanes(a.stream.seed, columns, rest);
            vector kept = a.gain * load_some(x->values + e, end - e);
            store_some(values + e, zero_where(bits < a.drop_below, kept), end - e);
        }
    }
}

void SIMD(corrupt)(device *on, const corrupt_args *a)
{
    const sparse_batch *x = &a->batch;
    int64_t cost = 100L * x->row_starts[x->rows] / x->rows;
    parallel_spans(on, (workload){a->members, x->rows, 8, cost}, corrupt_rows, a);
}

static void perturb_rows(const void *args, span rows)
{
    const perturb_args a = *(const perturb_args *)args;
    for (int64_t r = rows.first; r < rows.last; r++) {
        const uint32_t rest[] = {a.sources[r], *a.step, draw_tag(a.stream, rows.member)};
        const float *x = a.input + rows.member * a.input_stride + r * a.width;
        float *out = a.output + (rows.member * a.rows + r) * a.width;
        for (int32_t j = 0; j < a.width; j += LANES) {
            vector_unsigned columns = (vector_unsigned)LANE_NUMBERS + (a.first_column + j);
            vector_unsigned bits = draw_lanes(a.stream.seed, (vector_bits)columns, rest);
            vector unit =
                __builtin_convertvector((vector_bits)(bits >> 8) - (1 << 23), vector) * 0x1p-23F;
            vector kept = a.gain * load_some(x + j, a.width - j) + a.spread * unit;
            store_some(out + j, zero_where(bits < a.drop_below, kept), a.width - j);
        }
    }
}

void SIMD(perturb)(device *on, const perturb_args *a)
{
    parallel_spans(on, (workload){a->members, a->rows, 8, 100L * a->width}, perturb_rows, a);
}
