#include "host/teach/guesses.h"

#include <math.h>
#include <stdlib.h>

enum { ESTIMATING_ROUNDS = 3, ALIGNING_ROUNDS = 20 };
static const double least_weight = 0.01; // of the labels' shares, so that no class dies out

/* Chance alone moves the estimate from the labels' shares by up to about this divergence, divided
 * by the labels a class. */
static const double chance_divergence = 0.9;

static const float unequal_ratio = 1.5F, enough_labels = 100;

static int64_t unlabelled(const classroom *room)
{
    return room->count - room->labelled;
}

guesser guesser_plan(arena *memory, const classroom *room)
{
    return (guesser){.room = room,
                     .odds = ON_HOST(memory, float, unlabelled(room) * room->classes),
                     .factors = ON_HOST(memory, double, room->classes),
                     .means = ON_HOST(memory, double, room->classes),
                     .ranking = ON_HOST(memory, guess, unlabelled(room))};
}

void guesser_read(guesser *g, const float *scores, float sharpness)
{
    int64_t classes = g->room->classes;
    g->scores = scores + g->room->labelled * classes;
    g->sharpness = sharpness;
    for (int64_t i = 0; i < unlabelled(g->room); i++) {
        const float *z = g->scores + i * classes;
        float top = z[0];
        for (int64_t c = 1; c < classes; c++)
            top = GREATEST(top, z[c]);
        for (int64_t c = 0; c < classes; c++)
            g->odds[i * classes + c] = expf(GREATEST(sharpness * (z[c] - top), -60));
    }
}

float spread_of(const classroom *room, const float *scores)
{
    double squares = 0;
    for (int64_t i = room->labelled; i < room->count; i++) {
        double sum = 0;
        for (const float *z = scores + i * room->classes; z < scores + (i + 1) * room->classes;
             z++) {
            sum += *z;
            squares += (double)*z * *z;
        }
        squares -= sum * sum / room->classes;
    }
    return (float)sqrt(fmax(squares / (double)GREATEST(unlabelled(room), 1), 1e-12));
}

/* Each class's mean probability, with its odds multiplied by its factor. */
static void find_means(const guesser *g)
{
    int64_t classes = g->room->classes, rows = unlabelled(g->room);
    for (int64_t c = 0; c < classes; c++)
        g->means[c] = 0;
    for (const float *odds = g->odds; odds < g->odds + rows * classes; odds += classes) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t c = 0; c < classes; c++)
            sum += odds[c] * g->factors[c];
        double weight = 1 / (sum * (double)rows);
#pragma omp simd
        for (int64_t c = 0; c < classes; c++)
            g->means[c] += odds[c] * g->factors[c] * weight;
    }
}

static bool classes_are_equal(const classroom *room)
{
    return setting_is(&room->task->model->settings, SET_CLASS_BALANCE, "equal");
}

void assume_shares(const classroom *room, float *shares)
{
    for (int32_t c = 0; c < room->classes; c++)
        shares[c] =
            classes_are_equal(room) ? 1 / (float)room->classes : room->task->sample_shares[c];
}

float slight_of(const classroom *room, int32_t class_number)
{
    return 1 + enough_labels / (room->task->label_shares[class_number] * (float)room->labelled);
}

static bool labels_are_unequal(const classroom *room)
{
    const float *shares = room->task->label_shares;
    float most = 0, fewest = 1;
    for (int32_t c = 0; c < room->classes; c++) {
        most = GREATEST(most, shares[c]);
        fewest = LEAST(fewest, shares[c]);
    }
    return most > unequal_ratio * fewest;
}

/* Expectation maximisation (Saerens, Latinne and Decaestecker, 2002). More rounds would magnify the
 * confusions of a weak classifier. */
static void iterate_shares(const guesser *g, const float *expected, float *shares)
{
    const classroom *room = g->room;
    const float *labels = room->task->sample_shares;
    for (int32_t round = 0; round < ESTIMATING_ROUNDS; round++) {
        for (int32_t c = 0; c < room->classes; c++)
            g->factors[c] = shares[c] / expected[c];
        find_means(g);
        for (int32_t c = 0; c < room->classes; c++)
            shares[c] = (float)((1 - least_weight) * g->means[c] + least_weight * labels[c]);
    }
}

/* With unequal labels, rounds would magnify the classifier's slight of the rare classes until they
 * died out. Its size is uncertain, so one round with and one without making up for it bound each
 * share, which moves only as far as it must to lie between them. */
static void bracket_shares(const guesser *g, const float *expected, float *shares)
{
    const classroom *room = g->room;
    const float *labels = room->task->sample_shares;
    double sum = 0;
    for (int with_slight = 0; with_slight < 2; with_slight++) {
        for (int32_t c = 0; c < room->classes; c++) {
            shares[c] = (float)g->means[c];
            g->factors[c] = labels[c] / expected[c] * (with_slight ? slight_of(room, c) : 1);
        }
        find_means(g);
    }
    for (int32_t c = 0; c < room->classes; c++) {
        double low = fmin(shares[c], g->means[c]), high = fmax(shares[c], g->means[c]);
        sum += g->means[c] = fmax(low, fmin(labels[c], high));
    }
    for (int32_t c = 0; c < room->classes; c++)
        shares[c] = (float)((1 - least_weight) * g->means[c] / sum + least_weight * labels[c]);
}

/* The estimate is trusted as far as it moves beyond chance. */
void estimate_shares(const guesser *g, const float *expected, float *shares)
{
    const classroom *room = g->room;
    const float *labels = room->task->sample_shares;
    assume_shares(room, shares);
    if (classes_are_equal(room) || !unlabelled(room))
        return;
    (labels_are_unequal(room) ? bracket_shares : iterate_shares)(g, expected, shares);
    double divergence = 0, chance = chance_divergence * room->classes / room->task->sample_size;
    for (int32_t c = 0; c < room->classes; c++)
        divergence += shares[c] * logf(shares[c] / labels[c]);
    double trust = divergence > chance ? 1 - pow(chance / divergence, 4) : 0;
    for (int32_t c = 0; c < room->classes; c++)
        shares[c] = (float)(trust * shares[c] + (1 - trust) * labels[c]);
}

void align_classes(const guesser *g, const float *shares, float *offsets)
{
    const classroom *room = g->room;
    for (int32_t c = 0; c < room->classes; c++)
        g->factors[c] = unlabelled(room) ? 1 : shares[c] / room->task->label_shares[c];
    for (int32_t round = 0; unlabelled(room) && round < ALIGNING_ROUNDS; round++) {
        find_means(g);
        for (int32_t c = 0; c < room->classes; c++)
            g->factors[c] *= shares[c] / (g->means[c] + 1e-9);
    }
    for (int32_t c = 0; c < room->classes; c++)
        offsets[c] = (float)log(g->factors[c]) / g->sharpness;
}

static int by_class_then_lead(const void *left, const void *right)
{
    const guess *a = left, *b = right;
    if (a->label != b->label)
        return a->label - b->label;
    if (a->lead != b->lead)
        return a->lead > b->lead ? -1 : 1;
    return a->row - b->row;
}

static guess guess_at(const guesser *g, const float *offsets, int32_t i)
{
    float top = -INFINITY, second = -INFINITY;
    int32_t label = 0;
    for (int32_t c = 0; c < g->room->classes; c++) {
        float z = g->scores[(int64_t)i * g->room->classes + c] + offsets[c];
        second = z > top ? top : GREATEST(second, z);
        label = z > top ? c : label;
        top = GREATEST(z, top);
    }
    return (guess){g->room->labelled + i, label, top - second};
}

void guess_labels(const guesser *g, const float *offsets, double surest, int32_t *labels)
{
    int32_t rows = (int32_t)unlabelled(g->room);
    for (int32_t i = 0; i < rows; i++)
        g->ranking[i] = guess_at(g, offsets, i);
    qsort(g->ranking, rows, sizeof(guess), by_class_then_lead);
    for (int32_t first = 0, end = 0; first < rows; first = end) {
        while (end < rows && g->ranking[end].label == g->ranking[first].label)
            end++;
        for (int32_t i = first; i < end; i++)
            labels[g->ranking[i].row] =
                i - first + 1 <= surest * (end - first) ? g->ranking[i].label : NO_LABEL;
    }
}
