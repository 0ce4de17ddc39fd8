/* What the probes' scores are too coarse to show: convergence, and stopping when asked. */
#include <math.h>
#include <string.h>

#include "host/base/shuffle.h"
#include "host/eval/regression.h"
#include "kernels/philox.h"
#include "tests/unit/unit.h"

enum { ROWS = 60, WIDTH = 4, CLASSES = 3, WEIGHTS = (WIDTH + 1) * CLASSES };
static const int32_t class_rows[CLASSES] = {45, 10, 5};

static int32_t label_of(int32_t row)
{
    return (row >= class_rows[0]) + (row >= class_rows[0] + class_rows[1]);
}

static double objective(const float *values, const double *weights)
{
    double sum = 0;
    for (int32_t i = 0; i < WIDTH * CLASSES; i++)
        sum += weights[i] * weights[i] / 2;
    for (int32_t row = 0; row < ROWS; row++) {
        double logits[CLASSES], odds = 0;
        for (int32_t k = 0; k < CLASSES; k++) {
            logits[k] = weights[WIDTH * CLASSES + k];
            for (int32_t j = 0; j < WIDTH; j++)
                logits[k] += values[row * WIDTH + j] * weights[j * CLASSES + k];
            odds += exp(logits[k]);
        }
        sum += (log(odds) - logits[label_of(row)]) * ROWS / CLASSES / class_rows[label_of(row)];
    }
    return sum;
}

static void the_regression_ends_where_its_objective_is_flat(void **state)
{
    float values[ROWS * WIDTH];
    int32_t rows[ROWS], labels[ROWS];
    double weights[WEIGHTS] = {0};
    count_up(rows, ROWS);
    for (int32_t row = 0; row < ROWS; row++) {
        labels[row] = label_of(row);
        for (int32_t j = 0; j < WIDTH; j++)
            values[row * WIDTH + j] =
                draw_signed_unit(draw((draw_stream){1, DRAW_CHECK, 0}, 0, 0, row, j)) +
                (float)(2 + (j == labels[row]));
    }
    work now = {.context = graft_context_new()};
    matrix dense = {.rows = ROWS, .width = WIDTH, .values = values};
    ASSERT_OK(now.context, fit_regression(&now, (points){&dense, rows, ROWS}, labels,
                                          &(regression){WIDTH, CLASSES, weights}));
    for (int32_t i = 0; i < WEIGHTS; i++) {
        weights[i] += 1e-5;
        double above = objective(values, weights);
        weights[i] -= 2e-5;
        ASSERT_NEAR((above - objective(values, weights)) / 2e-5, 0, 1e-5);
        weights[i] += 1e-5;
    }
    graft_context_free(now.context);
}

static graft_model *train_on(graft_context *context, const char *columns, graft_data **data)
{
    static const char *const flags[][2] = {{"device", "cpu"},  {"preset", "paper"},
                                           {"ae-rounds", "1"}, {"sup-rounds", "1"},
                                           {"features", NULL}, {"test-fraction", "0.4"}};
    graft_model *model;
    for (int32_t i = 0; i < LENGTH(flags); i++)
        ASSERT_OK(context, graft_set(context, flags[i][0], flags[i][1]));
    ASSERT_OK(context, graft_set(context, "features", columns));
    ASSERT_OK(context, graft_data_new(context, NULL, data));
    ASSERT_OK(context, graft_data_read(context, *data, SAMPLE_ROWS_PATH, GRAFT_ROWS_TRAINING));
    ASSERT_OK(context, graft_train(context, *data, NULL, &model));
    return model;
}

static void count_probe(const graft_probe *found, void *count)
{
    ++*(int *)count;
}

static int stop_at(const graft_event *event, void *name)
{
    return !strncmp(event->text, name, strlen(name));
}

static void each_part_of_a_probe_can_be_cancelled(void **state)
{
    char names[][16] = {"embedding", "mixture", "regression", "nothing"};
    graft_context *context = graft_context_new();
    graft_data *data;
    graft_model *model = train_on(context, "n0,n1", &data);
    for (int32_t i = 0; i < LENGTH(names); i++) {
        int count = 0;
        bool stops = i + 1 < LENGTH(names);
        graft_set_callback(context, stop_at, names[i]);
        assert_int_equal(graft_probe_layers(context, model, data, count_probe, &count),
                         stops ? GRAFT_CANCELLED : GRAFT_OK);
        assert_int_equal(count, stops ? 0 : 3);
    }
    graft_data_free(data);
    graft_model_free(model);
    graft_context_free(context);
}

static void rows_of_another_shape_are_refused(void **state)
{
    graft_context *context = graft_context_new();
    graft_data *narrow, *wide;
    graft_model *model = train_on(context, "n0,n1", &narrow);
    graft_model_free(train_on(context, "n0,n1,n2", &wide));
    assert_int_equal(graft_probe_layers(context, model, wide, count_probe, &(int){0}),
                     GRAFT_ERROR_DATA);
    assert_non_null(strstr(graft_message(context), "not read for this model"));
    graft_data_free(narrow);
    graft_data_free(wide);
    graft_model_free(model);
    graft_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_regression_ends_where_its_objective_is_flat),
        cmocka_unit_test(each_part_of_a_probe_can_be_cancelled),
        cmocka_unit_test(rows_of_another_shape_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
