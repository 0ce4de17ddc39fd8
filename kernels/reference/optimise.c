/* The end of a step: judge the loss, update the weights, count the step. */
#include "kernels/formulas.h"
#include "kernels/reference/reference.h"
#include "kernels/sampling.h"

/* loss = scale Σ row_losses */
void reference_judge(device *on, const judge_args *a)
{
    for (int64_t m = 0; m < a->members; m++) {
        double sum = 0;
        for (int32_t r = 0; r < a->rows; r++)
            sum += a->row_losses[m * a->rows + r];
        watch_round(&a->watches[m], a->curve + m * a->curve_length, a->scale * (float)sum,
                    a->patience);
    }
}

/* For members that are still running, with g = gradient + decay w:
 *
 *   G ← ρ G + (1 − ρ) g²     Δ = g √((S + ε) / (G + ε))     S ← ρ S + (1 − ρ) Δ²     w ← w − rate Δ
 *
 * Before that, best ← w if the loss that was last judged is the least so far. */
void reference_adadelta(device *on, const adadelta_args *a)
{
    for (int64_t i = 0; i < a->members * a->size; i++) {
        if (a->watches[i / a->size].state != WATCH_RUNNING)
            continue;
        if (a->best && a->watches[i / a->size].improved)
            a->best[i] = a->weights[i];
        float g = a->gradient[i] + a->decay * a->weights[i];
        a->gradient_squares[i] = a->rho * a->gradient_squares[i] + (1 - a->rho) * g * g;
        float delta =
            g * sqrtf((a->step_squares[i] + a->epsilon) / (a->gradient_squares[i] + a->epsilon));
        a->step_squares[i] = a->rho * a->step_squares[i] + (1 - a->rho) * delta * delta;
        a->weights[i] -= current_rate(a) * delta;
    }
}

/* For members that are still running, at step t from 0, with r = rate (1 − t / steps):
 *
 *   G ← ρ G + (1 − ρ) g²      w ← (1 − r decay) w − r g / (√(G / (1 − ρᵗ⁺¹)) + ε) */
void reference_rmsprop(device *on, const rmsprop_args *a)
{
    rmsprop_factors f = factors_of(a);
    for (int64_t i = 0; i < a->members * a->size; i++)
        if (a->watches[i / a->size].state == WATCH_RUNNING)
            rmsprop_weight(a, f, i, a->gradient[i]);
}

/* The same for b, and for W and c of the sample's words. The others' w and G stay as they are, so a
 * word that is sampled with the chance π raises the old G's and w's factors to the power 1 / π. */
void reference_rmsprop_words(device *on, const rmsprop_words_args *a)
{
    rmsprop_factors f = factors_of(&a->update);
    for (int64_t m = 0; m < a->update.members; m++)
        for (int64_t i = 0; a->update.watches[m].state == WATCH_RUNNING && i < sampled_size(a); i++)
            rmsprop_sampled_weight(a, f, m, i);
}

void reference_advance(device *on, const advance_args *a)
{
    ++*a->step;
}
