#include "host/eval/calibration.h"

#include <math.h>

static const double least_probability = 1e-15; // so that the log loss is finite

typedef struct {
    int64_t rows, right;
    double probability;
} bin_sums;

/* A bin has its upper edge, and not its lower. */
static int32_t bin_of(double probability)
{
    return (int32_t)fmax(1, fmin(ceil(probability * CALIBRATION_BINS), CALIBRATION_BINS)) - 1;
}

static graft_bin average_bin(const bin_sums *sums, int32_t number)
{
    return (graft_bin){.from = share_of(number, CALIBRATION_BINS),
                       .to = share_of(number + 1, CALIBRATION_BINS),
                       .rows = sums->rows,
                       .probability = sums->probability / (double)sums->rows,
                       .accuracy = share_of(sums->right, sums->rows)};
}

calibration measure_calibration(outcomes rows, const float *probabilities, int32_t known)
{
    bin_sums sums[CALIBRATION_BINS] = {0};
    calibration found = {0};
    for (int64_t i = 0; i < rows.rows; i++) {
        const float *row = probabilities + i * known;
        double top = row[rows.predicted[i]], own = rows.actual[i] < known ? row[rows.actual[i]] : 0;
        bin_sums *bin = &sums[bin_of(top)];
        bin->rows++;
        bin->right += rows.actual[i] == rows.predicted[i];
        bin->probability += top;
        found.log_loss -= log(fmax(own, least_probability)) / rows.rows;
    }
    for (int32_t b = 0; b < CALIBRATION_BINS; b++) {
        found.error += fabs((double)sums[b].right - sums[b].probability) / rows.rows;
        if (sums[b].rows)
            found.bins[found.bin_count++] = average_bin(&sums[b], b);
    }
    return found;
}
