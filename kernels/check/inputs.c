#include "kernels/check/inputs.h"

#include <math.h>

#include "kernels/reference/reference.h"

const draw_stream case_stream = {0x123456789ABCDEFU, DRAW_NOISE, 2 * MOST_MEMBERS + 3};

float *random_input(trial *t, const char *name, int64_t count, float limit)
{
    return trial_floats(t, name, COMPARE_EXACT, count, 0, limit);
}

float *blank_output(trial *t, const char *name, int64_t count)
{
    return trial_buffer_of(t, name, COMPARE_CLOSE, count, NULL);
}

const int32_t *random_indices(trial *t, const char *name, int64_t count, int32_t below)
{
    int32_t *indices = trial_host(t, count);
    for (int64_t i = 0; indices && i < count; i++)
        indices[i] = (int32_t)(trial_draw(t) % below);
    return trial_buffer_of(t, name, COMPARE_EXACT, count, indices);
}

const int32_t *random_labels(trial *t, int64_t count, int32_t classes)
{
    int32_t *labels = trial_host(t, count);
    for (int64_t i = 0; labels && i < count; i++)
        labels[i] = i % 4 == 2 ? -1 : (int32_t)(trial_draw(t) % classes);
    return trial_buffer_of(t, "labels", COMPARE_EXACT, count, labels);
}

int64_t all_rows(case_shape s)
{
    return (int64_t)s.members * s.rows;
}

static row_choice host_choice(trial *t, case_shape s)
{
    int32_t stride = s.rows + 1, *order = trial_host(t, 2L * stride);
    uint32_t *step = trial_host(t, 1);
    if (t->failed)
        return (row_choice){0};
    for (int32_t i = 0; i < 2 * stride; i++)
        order[i] = (2 * stride - i + EXTRA_ROWS) % (s.rows + EXTRA_ROWS);
    *step = 5;
    return (row_choice){
        .order = order, .step = step, .batches = 2, .stride = stride, .rows = s.rows};
}

static row_choice send_choice(trial *t, row_choice choice)
{
    choice.order = trial_buffer_of(t, "order", COMPARE_EXACT, 2L * choice.stride, choice.order);
    choice.step = trial_buffer_of(t, "step", COMPARE_EXACT, 1, choice.step);
    return choice;
}

row_choice random_choice(trial *t, case_shape s)
{
    return send_choice(t, host_choice(t, s));
}

/* Zipf's law. */
double word_chance(int32_t word, int32_t words, double percent)
{
    return percent / 100 * words / ((word + 1) * (log(words) + 1));
}

/* All on the host. The batch is gathered already. */
static gather_sparse_args host_gather(trial *t, case_shape s)
{
    int32_t rows = s.rows + EXTRA_ROWS;
    int64_t *starts = trial_host(t, 2L * (rows + 1)), count = 0;
    int32_t *columns = trial_host(t, (int64_t)rows * s.words);
    float *values = trial_host(t, (int64_t)rows * s.words);
    for (int32_t r = 0; !t->failed && r < rows; r++) {
        for (int32_t i = 0; (t->timed || r % 7 != 3) && s.percent > 0 && i < s.words; i++) {
            int32_t word = (i + 5 * r) % s.words; // so that a row's words are not sorted
            if (word != 1 &&
                (word == 0 || trial_draw(t) < 0x1p32 * word_chance(word, s.words, s.percent))) {
                columns[count] = word;
                values[count++] = trial_uniform(t, 0.75F, 0.25F);
            }
        }
        starts[r + 1] = count;
    }
    gather_sparse_args a = {.corpus = {starts, columns, values}, .choice = host_choice(t, s)};
    sparse_batch *x = &a.batch;
    *x = (sparse_batch){.rows = s.rows, .width = s.words, .capacity = (int32_t)count};
    x->sources = trial_host(t, s.rows);
    x->row_starts = trial_host(t, s.rows + 1L);
    x->columns = trial_host(t, count);
    x->values = trial_host(t, count);
    x->column_starts = trial_host(t, s.words + 1L);
    x->column_rows = trial_host(t, count);
    x->column_entries = trial_host(t, count);
    x->scratch = trial_host(t, s.words + 2 * count);
    if (t->failed)
        return a;
    reference_gather_sparse(NULL, &a);
    t->entries = x->row_starts[s.rows];
    return a;
}

static sparse_batch send_batch(trial *t, sparse_batch x, bool filled)
{
    x.sources = trial_buffer_of(t, "sources", COMPARE_EXACT, x.rows, filled ? x.sources : NULL);
    x.row_starts =
        trial_buffer_of(t, "row_starts", COMPARE_EXACT, x.rows + 1L, filled ? x.row_starts : NULL);
    x.columns = trial_buffer_of(t, "columns", COMPARE_EXACT, x.capacity, filled ? x.columns : NULL);
    x.values = trial_buffer_of(t, "values", COMPARE_EXACT, x.capacity, filled ? x.values : NULL);
    x.column_starts = trial_buffer_of(t, "column_starts", COMPARE_EXACT, x.width + 1L,
                                      filled ? x.column_starts : NULL);
    x.column_rows =
        trial_buffer_of(t, "column_rows", COMPARE_EXACT, x.capacity, filled ? x.column_rows : NULL);
    x.column_entries = trial_buffer_of(t, "column_entries", COMPARE_EXACT, x.capacity,
                                       filled ? x.column_entries : NULL);
    x.scratch =
        trial_buffer_of(t, "the batch's scratch", COMPARE_GUARDS, x.width + 2L * x.capacity, NULL);
    return x;
}

gather_sparse_args random_gather(trial *t, case_shape s)
{
    gather_sparse_args a = host_gather(t, s);
    a.corpus.starts = trial_buffer_of(t, "corpus starts", COMPARE_EXACT,
                                      2L * (s.rows + EXTRA_ROWS + 1), a.corpus.starts);
    a.corpus.columns =
        trial_buffer_of(t, "corpus columns", COMPARE_EXACT, a.batch.capacity, a.corpus.columns);
    a.corpus.values =
        trial_buffer_of(t, "corpus values", COMPARE_EXACT, a.batch.capacity, a.corpus.values);
    a.choice = send_choice(t, a.choice);
    a.batch = send_batch(t, a.batch, false);
    return a;
}

sparse_batch random_batch(trial *t, case_shape s)
{
    return send_batch(t, host_gather(t, s).batch, true);
}

layer random_layer(trial *t, const char *name, comparison kind, int32_t members, int32_t inputs,
                   int32_t outputs)
{
    int64_t count = (int64_t)inputs * outputs, stride = (count + outputs + 2) | 1;
    float *block = trial_floats(t, name, kind, members * stride + 1, 0, 3 / sqrtf((float)inputs));
    return block ? (layer){block + 1, block + 1 + count, stride, inputs, outputs} : (layer){0};
}

watch *varied_watches(trial *t, int32_t members, int32_t start)
{
    static const watch kinds[] = {
        {WATCH_RUNNING, 0, 0, 0},  {WATCH_STOPPED, 4, 0, 0},
        {WATCH_RUNNING, 2, 1, 1},  {WATCH_RUNNING, 1 + CASE_PATIENCE, 1, 0},
        {WATCH_DIVERGED, 3, 2, 1},
    };
    watch *watches = trial_host(t, members * 4L);
    for (int32_t m = 0; watches && m < members; m++)
        watches[m] = kinds[t->timed ? 0 : (start + m) % 5];
    return trial_buffer_of(t, "watches", COMPARE_EXACT, members * 4L, watches);
}
