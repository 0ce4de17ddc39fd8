/* Newton's method, with each step found by conjugate gradients, so no Hessian is ever formed. */
#include "host/eval/regression.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 100, MOST_DIRECTIONS = 250, MOST_HALVINGS = 30 };
static const double tolerance = 1e-7;     // of the gradient's length, for each row
static const double step_tolerance = 0.1; // of a step's residual, as a share of the gradient

typedef struct {
    const work *now;
    const regression *fitted;
    points rows;
    const int32_t *labels;
    int64_t size, penalised; // of the weights: all, and W
    double loss;
    double *balance, *factors;                               // [classes]
    double *probabilities;                                   // [rows, classes]
    double *gradient, *step, *residual, *direction, *curved; // [size]
} solver;

static double dot(const double *a, const double *b, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

void regression_logits(const regression *fitted, point x, double *logits)
{
    memcpy(logits, fitted->weights + (int64_t)fitted->width * fitted->classes,
           fitted->classes * sizeof *logits);
    add_product(x, OF_VALUES, (table){fitted->weights, fitted->classes}, logits);
}

/* The penalty's gradient, and also its Hessian's product: W, and 0 for b. */
static void start_from_penalty(const solver *s, const double *weights, double *to)
{
    memcpy(to, weights, s->penalised * sizeof *to);
    memset(to + s->penalised, 0, s->fitted->classes * sizeof *to);
}

/* Carries s->factors, a derivative by one row's logits, back to the weights. */
static void add_row(const solver *s, point x, double *to)
{
    add_outer_product(x, OF_VALUES, s->factors, (table){to, s->fitted->classes});
    for (int32_t k = 0; k < s->fitted->classes; k++)
        to[s->penalised + k] += s->factors[k];
}

/* Sets the loss, the gradient and the probabilities from the weights. */
static graft_status measure(solver *s)
{
    int32_t classes = s->fitted->classes;
    s->loss = dot(s->fitted->weights, s->fitted->weights, s->penalised) / 2;
    start_from_penalty(s, s->fitted->weights, s->gradient);
    for (int32_t i = 0; i < s->rows.count; i++) {
        point x = point_at(s->rows, i);
        double *p = s->probabilities + (int64_t)i * classes, balance = s->balance[s->labels[i]];
        regression_logits(s->fitted, x, p);
        double own = p[s->labels[i]];
        s->loss += balance * (soften(p, classes) - own);
        for (int32_t k = 0; k < classes; k++)
            s->factors[k] = balance * (p[k] - (k == s->labels[i]));
        add_row(s, x, s->gradient);
    }
    return report_work(s->now);
}

/* curved = Hessian × direction */
static graft_status curve(const solver *s)
{
    int32_t classes = s->fitted->classes;
    regression along = {s->fitted->width, classes, s->direction};
    start_from_penalty(s, s->direction, s->curved);
    for (int32_t i = 0; i < s->rows.count; i++) {
        point x = point_at(s->rows, i);
        const double *p = s->probabilities + (int64_t)i * classes;
        regression_logits(&along, x, s->factors);
        double mean = dot(p, s->factors, classes);
        for (int32_t k = 0; k < classes; k++)
            s->factors[k] = s->balance[s->labels[i]] * p[k] * (s->factors[k] - mean);
        add_row(s, x, s->curved);
    }
    return report_work(s->now);
}

/* Solves Hessian × step = −gradient, roughly. */
static graft_status find_step(const solver *s)
{
    for (int64_t i = 0; i < s->size; i++) {
        s->step[i] = 0;
        s->direction[i] = s->residual[i] = -s->gradient[i];
    }
    double left = dot(s->residual, s->residual, s->size);
    double enough = step_tolerance * step_tolerance * left;
    for (int32_t used = 0; used < MOST_DIRECTIONS && left > enough; used++) {
        TRY(curve(s));
        double length = left / dot(s->direction, s->curved, s->size), before = left;
        for (int64_t i = 0; i < s->size; i++) {
            s->step[i] += length * s->direction[i];
            s->residual[i] -= length * s->curved[i];
        }
        left = dot(s->residual, s->residual, s->size);
        for (int64_t i = 0; i < s->size; i++)
            s->direction[i] = s->residual[i] + left / before * s->direction[i];
    }
    return GRAFT_OK;
}

/* Halves the step until the loss falls by enough (Armijo's rule), give or take its rounding. */
static graft_status take_step(solver *s)
{
    double most = s->loss * (1 + 1e-12), slope = dot(s->gradient, s->step, s->size), taken = 0;
    for (int32_t halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        double length = ldexp(1, -halvings);
        for (int64_t i = 0; i < s->size; i++)
            s->fitted->weights[i] += (length - taken) * s->step[i];
        taken = length;
        TRY(measure(s));
        if (s->loss <= most + 1e-4 * length * slope)
            break;
    }
    return GRAFT_OK;
}

static graft_status solve(solver *s)
{
    for (int32_t i = 0; i < s->rows.count; i++)
        s->balance[s->labels[i]]++;
    for (int32_t k = 0; k < s->fitted->classes; k++)
        s->balance[k] = s->rows.count / (s->fitted->classes * s->balance[k]);
    TRY(measure(s));
    for (int32_t steps = 0; steps < MOST_STEPS; steps++) {
        if (sqrt(dot(s->gradient, s->gradient, s->size)) <= tolerance * s->rows.count)
            return GRAFT_OK;
        TRY(find_step(s));
        TRY(take_step(s));
    }
    warning(s->now->context, "%s has not converged in %d steps", s->now->name, MOST_STEPS);
    return GRAFT_OK;
}

graft_status fit_regression(const work *now, points rows, const int32_t *labels,
                            const regression *fitted)
{
    arena memory = {0};
    int64_t classes = fitted->classes, size = (fitted->width + 1L) * classes;
    solver s = {.now = now,
                .fitted = fitted,
                .rows = rows,
                .labels = labels,
                .size = size,
                .penalised = size - classes,
                .balance = ON_HOST(&memory, double, classes),
                .factors = ON_HOST(&memory, double, classes),
                .probabilities = ON_HOST(&memory, double, rows.count *classes),
                .gradient = ON_HOST(&memory, double, size),
                .step = ON_HOST(&memory, double, size),
                .residual = ON_HOST(&memory, double, size),
                .direction = ON_HOST(&memory, double, size),
                .curved = ON_HOST(&memory, double, size)};
    graft_status status = memory.failed ? OUT_OF_MEMORY(now->context) : solve(&s);
    arena_free(&memory);
    return status;
}
