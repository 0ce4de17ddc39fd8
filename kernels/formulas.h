/* Scalar rules that the reference and the CUDA kernels apply alike. */
#ifndef GRAFT_FORMULAS_H
#define GRAFT_FORMULAS_H

#include <float.h>
#include <math.h>

#include "kernels/backend.h"

ON_ANY_DEVICE int32_t chosen_row(row_choice choice, int32_t row)
{
    int64_t batch = choice.step ? *choice.step % (uint32_t)choice.batches : 0;
    return choice.order[batch * choice.stride + row];
}

/* A NaN stays one, so that the loss shows it. */
ON_ANY_DEVICE float activate(activation f, float z)
{
    if (f == ACTIVATION_SIGMOID)
        return 1 / (1 + expf(-z));
    return f == ACTIVATION_RELU && z < 0 ? 0 : z;
}

/* f′(z), from y = f(z) */
ON_ANY_DEVICE float activation_slope(activation f, float y)
{
    if (f == ACTIVATION_SIGMOID)
        return y * (1 - y);
    return f == ACTIVATION_RELU && y <= 0 ? 0.0F : 1.0F;
}

ON_ANY_DEVICE float current_rate(const adadelta_args *a)
{
    return a->step ? a->rate * (1 - (float)*a->step / (float)a->steps) : a->rate;
}

ON_ANY_DEVICE float perturbed(const perturb_args *a, uint32_t bits, float x)
{
    return bits < a->drop_below ? 0 : a->gain * x + a->spread * draw_signed_unit(bits);
}

/* What is the same for many weights in one step of RMSprop. */
typedef struct {
    float rate, correction;
    float kept, remembered; // of a weight, and of its gradient's squares
} rmsprop_factors;

ON_ANY_DEVICE rmsprop_factors factors_of(const rmsprop_args *a)
{
    float step = (float)*a->step, rate = a->rate * (1 - step / (float)a->steps);
    rmsprop_factors factors = {rate, 1 / (1 - powf(a->rho, step + 1)), 1 - rate * a->decay, a->rho};
    return factors;
}

ON_ANY_DEVICE void rmsprop_weight(const rmsprop_args *a, rmsprop_factors f, int64_t i, float g)
{
    float squares = f.remembered * a->gradient_squares[i] + (1 - a->rho) * g * g;
    a->gradient_squares[i] = squares;
    a->weights[i] =
        f.kept * a->weights[i] - f.rate * g / (sqrtf(f.correction * squares) + a->epsilon);
}

/* Turns a row's draws, one for each view, into the views' shares of its mean code. A view that is
 * present stays if its draw is not below the threshold, or is the highest. */
ON_ANY_DEVICE void share_views(const blend_args *a, const int32_t *present, float *draws)
{
    float highest = 0, kept = 0, threshold = a->step ? draw_signed_unit(a->drop_below) : -1;
    for (int32_t v = 0; v < a->views; v++)
        highest = present[v] && draws[v] + 1 > highest ? draws[v] + 1 : highest;
    for (int32_t v = 0; v < a->views; v++) {
        draws[v] = (float)(present[v] && (draws[v] >= threshold || draws[v] + 1 >= highest));
        kept += draws[v];
    }
    for (int32_t v = 0; kept > 0 && v < a->views; v++)
        draws[v] /= kept;
}

/* The dual variable that is best for one row and class, given the margin that the other rows
 * give it. `sign` is 1 for the row's own class, and else −1. */
ON_ANY_DEVICE float best_dual(float sign, float margin_of_others, float cost, float squared_length)
{
    float dual = (sign - margin_of_others) * (cost / (1 + cost * squared_length));
    return dual * sign < 0 ? 0 : dual;
}

/* Records one round's loss. The best round is the first with the least loss. */
ON_ANY_DEVICE void watch_round(watch *member, float *curve, float loss, int32_t patience)
{
    member->improved = 0;
    if (member->state != WATCH_RUNNING)
        return;
    if (!(fabsf(loss) <= FLT_MAX)) {
        member->state = WATCH_DIVERGED;
        return;
    }
    if (member->rounds == 0 || loss < curve[member->best_round]) {
        member->best_round = member->rounds;
        member->improved = 1;
    } else if (patience > 0 && member->rounds - member->best_round >= patience) {
        member->state = WATCH_STOPPED;
    }
    curve[member->rounds++] = loss;
}

#endif
