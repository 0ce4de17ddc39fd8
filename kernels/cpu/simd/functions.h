/* Elementary functions of vectors. Beside bf16 products they are good to 10⁻⁴, and else to 10⁻⁶. */
#ifndef GRAFT_FUNCTIONS_H
#define GRAFT_FUNCTIONS_H

#include "kernels/cpu/simd/vector.h"

INLINE vector minus_magnitude(vector v)
{
    return (vector)((vector_bits)v | INT32_MIN);
}

/* eˣ for x ≤ 0, as 2ⁿ times a polynomial in what is left over. */
INLINE vector exp_negative(vector x)
{
#ifdef __AVX512F__
    vector power = x * 1.442695041F,
           f = _mm512_reduce_ps(power, _MM_FROUND_FLOOR | _MM_FROUND_NO_EXC);
#ifdef BF16
    vector p = ((f * 7.711909e-2F + 0.2275644F) * f + 0.6951461F) * f + 1.0F;
#else
    vector p = ((f * 1.877577e-3F + 8.989340e-3F) * f + 5.582632e-2F) * f + 0.2401536F;
    p = (p * f + 0.6931531F) * f + 1.0F;
#endif
    return _mm512_scalef_ps(p, power);
#else
    const float to_integer = 0x1.8p23F; // adding it leaves the nearest integer in the low bits
    vector shifted = x * 1.442695041F + to_integer;
    vector r = x - (shifted - to_integer) * 0.693147181F;
    vector p = ((r * 8.290315e-3F + 4.189793e-2F) * r + 0.1666764F) * r + 0.4999915F;
    p = (p * r + 0.9999997F) * r + 1.0F;
    vector power = (vector)(((vector_unsigned)shifted << 23) + 0x3f800000U);
    return zero_where(x < -80.0F, p * power);
#endif
}

/* sigmoid(z), given e = exp(−|z|) */
INLINE vector sigmoid_from(vector z, vector e)
{
#if defined(__AVX512F__) && defined(BF16)
    vector inverse = _mm512_rcp14_ps(1.0F + e);
    return _mm512_mask_mul_ps(inverse, _mm512_movepi32_mask((__m512i)z), inverse, e);
#else
    return choose(z < 0.0F, e, splat(1)) / (1.0F + e);
#endif
}

INLINE vector root(vector v)
{
    for (int i = 0; i < LANES; i++)
        v[i] = sqrtf(v[i]);
    return v;
}

INLINE vector activate_lanes(activation f, vector z)
{
    if (f == ACTIVATION_SIGMOID)
        return sigmoid_from(z, exp_negative(minus_magnitude(z)));
    return f == ACTIVATION_RELU ? larger(splat(0), z) : z;
}

#endif
