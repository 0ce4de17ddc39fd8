#include <math.h>
#include <string.h>

#include "kernels/check/inputs.h"
#include "kernels/sampling.h"

/* Each argument is its own statement wherever it draws: C leaves an initialiser's order open. */
#define CALLER(operation)                                                                          \
    static void call_##operation(device *on, const void *arguments)                                \
    {                                                                                              \
        _Static_assert(sizeof(operation##_args) <= sizeof((trial *)0)->arguments, "no room");      \
        on->ops.operation(on, arguments);                                                          \
    }
#define RUN_CASE(t, operation, args) call_once(t, call_##operation, &(args), sizeof(args))

// clang-format off
CALLER(copy) CALLER(randomise) CALLER(gather_sparse) CALLER(gather_dense) CALLER(corrupt)
CALLER(encode) CALLER(encode_gradient) CALLER(decode) CALLER(dense) CALLER(dense_gradient)
CALLER(squared_error) CALLER(softmax) CALLER(add) CALLER(standardise) CALLER(judge)
CALLER(adadelta) CALLER(advance) CALLER(consistency) CALLER(crossover) CALLER(perturb)
CALLER(blend) CALLER(blend_gradient) CALLER(rmsprop) CALLER(margins) CALLER(ascend)
CALLER(choose_words) CALLER(renumber) CALLER(gather_words) CALLER(rmsprop_words)

static void call_once(trial *t, void (*call)(device *, const void *), const void *arguments,
                      size_t bytes)
// clang-format on
{
    t->repeat = call;
    memcpy(t->arguments, arguments, bytes);
    if (!t->failed)
        call(t->on, arguments);
}

static void moves(trial *t, int64_t values)
{
    t->bytes = 4 * (double)values;
}

double decode_flops(const decode_args *a)
{
    int products = (a->gradient.weights ? 3 : 1) + (a->loss == LOSS_SOFTMAX);
    return 2.0 * products * a->members * a->target.rows * a->decoder.inputs * a->decoder.outputs;
}

double dense_flops(const dense_args *a)
{
    return 2.0 * a->members * a->rows * a->weights.inputs * a->weights.outputs;
}

double dense_gradient_flops(const dense_gradient_args *a)
{
    return (a->input_gradient ? 2 : 1) * dense_flops(&a->forward);
}

static const draw_stream stream = {0x123456789ABCDEFU, DRAW_NOISE, 2 * MOST_MEMBERS + 3};

static float *input(trial *t, const char *name, int64_t count, float limit)
{
    return trial_floats(t, name, COMPARE_EXACT, count, 0, limit);
}

static float *output(trial *t, const char *name, int64_t count)
{
    return trial_buffer_of(t, name, COMPARE_CLOSE, count, NULL);
}

static const int32_t *random_indices(trial *t, const char *name, int64_t count, int32_t below)
{
    int32_t *indices = trial_host(t, count);
    for (int64_t i = 0; indices && i < count; i++)
        indices[i] = (int32_t)(trial_draw(t) % below);
    return trial_buffer_of(t, name, COMPARE_EXACT, count, indices);
}

/* Every fourth row has none. */
static const int32_t *random_labels(trial *t, int64_t count, int32_t classes)
{
    int32_t *labels = trial_host(t, count);
    for (int64_t i = 0; labels && i < count; i++)
        labels[i] = i % 4 == 2 ? -1 : (int32_t)(trial_draw(t) % classes);
    return trial_buffer_of(t, "labels", COMPARE_EXACT, count, labels);
}

static int64_t all_rows(case_shape s)
{
    return (int64_t)s.members * s.rows;
}

static void copy_case(trial *t, case_shape s, int mode)
{
    copy_args a = {.bytes = s.nodes * 4L,
                   .count = s.rows,
                   .to_pitch = (s.nodes + 3) * 4L,
                   .from_pitch = (s.nodes + 1) * 4L};
    a.from = input(t, "from", s.rows * (s.nodes + 1L), 1);
    a.to = input(t, "to", s.rows * (s.nodes + 3L), 1);
    float *zeroed = input(t, "zeroed", s.words + 1L, 1);
    RUN_CASE(t, copy, a);
    if (!t->failed)
        t->on->ops.zero(t->on, zeroed, s.words * sizeof(float));
}

static void randomise_case(trial *t, case_shape s, int mode)
{
    randomise_args a = {.members = s.members,
                        .stream = stream,
                        .count = s.words,
                        .stride = s.words + 3,
                        .tensor = 7,
                        .limit = 0.3F};
    a.values = input(t, "values", s.members * a.stride, 1);
    moves(t, s.members * a.count);
    RUN_CASE(t, randomise, a);
}

static void gather_sparse_case(trial *t, case_shape s, int counted)
{
    gather_sparse_args a = random_gather(t, s);
    a.choice.step = counted ? a.choice.step : NULL;
    moves(t, 6 * t->entries + s.words);
    RUN_CASE(t, gather_sparse, a);
}

static void gather_dense_case(trial *t, case_shape s, int mode)
{
    gather_dense_args a = {.members = s.members, .width = s.nodes, .choice = random_choice(t, s)};
    a.corpus = input(t, "corpus", ((int64_t)s.rows + EXTRA_ROWS) * s.members * s.nodes, 1);
    a.batch = trial_buffer_of(t, "batch", COMPARE_EXACT, all_rows(s) * s.nodes, NULL);
    moves(t, 2 * all_rows(s) * s.nodes);
    RUN_CASE(t, gather_dense, a);
}

/* A sample with room for drawn words and spare places, or too little for the batch's own. */
enum { ROOMY, CROWDED };

static choose_words_args choosing(trial *t, case_shape s, const int32_t *input_starts,
                                  const int32_t *target_starts, int room)
{
    double present = 0;
    for (int32_t word = 0; word < s.words; word++)
        present += 1 - pow(1 - fmin(word_chance(word, s.words, s.percent), 1), s.rows);
    int32_t places = 1 + (int32_t)(room == CROWDED ? present / 2 : present * 0.8 + s.words * 0.2);
    choose_words_args a = {.stream = stream,
                           .input_starts = input_starts,
                           .target_starts = target_starts,
                           .entries_per_mass = 2e-9F * (float)s.words,
                           .fewest_drawn = 3,
                           .sample = {.vocabulary = s.words, .places = places}};
    int32_t *masses = trial_host(t, s.words);
    for (int32_t word = 0; masses && word < s.words; word++)
        masses[word] = 1 + (INT32_MAX / s.words - 1) / (int32_t)(1 + trial_draw(t) % 64);
    a.masses = trial_buffer_of(t, "masses", COMPARE_EXACT, s.words, masses);
    a.step = trial_buffer_of(t, "step", COMPARE_EXACT, 1, &(uint32_t){41});
    a.sample.words = trial_buffer_of(t, "words", COMPARE_EXACT, places + 1L, NULL);
    a.sample.offsets = output(t, "offsets", places);
    a.scratch = trial_buffer_of(t, "the choice's scratch", COMPARE_GUARDS, CHOICE_SCRATCH, NULL);
    return a;
}

static void choose_words_case(trial *t, case_shape s, int room)
{
    const int32_t *input_starts = random_batch(t, s).column_starts;
    choose_words_args a = choosing(t, s, input_starts, random_batch(t, s).column_starts, room);
    moves(t, 3L * s.words + 2L * a.sample.places);
    RUN_CASE(t, choose_words, a);
}

/* By the device itself, so these cases come after those of `choose_words`. */
static word_sample sample_for(trial *t, case_shape s, sparse_batch x, int room)
{
    choose_words_args a = choosing(t, s, x.column_starts, x.column_starts, room);
    RUN_CASE(t, choose_words, a);
    return a.sample;
}

static sparse_batch renumbered(trial *t, case_shape s, int room)
{
    sparse_batch x = random_batch(t, s);
    renumber_args a = {.batch = x, .sample = sample_for(t, s, x, room)};
    x.width = a.sample.places;
    x.columns = a.columns = trial_buffer_of(t, "new columns", COMPARE_EXACT, x.capacity, NULL);
    x.values = a.values = trial_buffer_of(t, "new values", COMPARE_EXACT, x.capacity, NULL);
    x.column_starts = a.column_starts =
        trial_buffer_of(t, "new column_starts", COMPARE_EXACT, x.width + 1L, NULL);
    moves(t, 4 * t->entries + 3L * x.width);
    RUN_CASE(t, renumber, a);
    return x;
}

static void renumber_case(trial *t, case_shape s, int room)
{
    renumbered(t, s, room);
}

static void gather_words_case(trial *t, case_shape s, int room)
{
    gather_words_args a = {.members = s.members,
                           .sample = sample_for(t, s, random_batch(t, s), room)};
    int64_t places = a.sample.places;
    a.whole = random_layer(t, "weights", COMPARE_EXACT, s.members, s.nodes, s.words);
    a.sampled = random_layer(t, "sampled", COMPARE_EXACT, s.members, s.nodes, a.sample.places);
    a.sample.offsets = input(t, "any offsets", places, 9); // the same bits on every device
    moves(t, 2 * places * s.members * (s.nodes + 1));
    RUN_CASE(t, gather_words, a);
}

static void corrupt_case(trial *t, case_shape s, int mode)
{
    corrupt_args a = {.members = s.members,
                      .stream = stream,
                      .drop_below = 0x70000000U,
                      .gain = 1.5F,
                      .batch = random_batch(t, s)};
    a.step = trial_buffer_of(t, "step", COMPARE_EXACT, 1, &(uint32_t){41});
    a.values =
        trial_buffer_of(t, "masked", COMPARE_EXACT, (int64_t)s.members * a.batch.capacity, NULL);
    moves(t, (2 + s.members) * t->entries);
    RUN_CASE(t, corrupt, a);
}

/* Jitter on an input that the members share, or dropout in place. */
static void perturb_case(trial *t, case_shape s, int drops)
{
    perturb_args a = {.members = s.members,
                      .rows = s.rows,
                      .width = s.nodes,
                      .stream = stream,
                      .first_column = 77,
                      .drop_below = drops ? 0x40000000U : 0,
                      .gain = 1.25F,
                      .spread = drops ? 0 : 0.5F,
                      .input_stride = drops ? (int64_t)s.rows * s.nodes : 0};
    a.step = trial_buffer_of(t, "step", COMPARE_EXACT, 1, &(uint32_t){41});
    a.sources = random_indices(t, "sources", s.rows, 1000);
    a.output = trial_floats(t, "output", COMPARE_CLOSE, all_rows(s) * s.nodes, 0, 1);
    a.input = drops ? a.output : input(t, "input", (int64_t)s.rows * s.nodes, 1);
    moves(t, (all_rows(s) + s.rows) * s.nodes);
    RUN_CASE(t, perturb, a);
}

/* With a sigmoid, as evolve has it: repulsion, and each member's own values. */
static encode_args encoding(trial *t, case_shape s, activation f)
{
    encode_args a = {.members = s.members, .nonlinearity = f, .batch = random_batch(t, s)};
    a.encoder = random_layer(t, "weights", COMPARE_EXACT, s.members, s.words, s.nodes);
    a.values = a.batch.values;
    if (f == ACTIVATION_SIGMOID) {
        a.repulsion = 0.125F;
        a.values_stride = a.batch.capacity;
        a.values = input(t, "masked", s.members * a.values_stride, 1);
    }
    return a;
}

static void encode_case(trial *t, case_shape s, int f)
{
    encode_args a = encoding(t, s, f);
    a.output = output(t, "output", all_rows(s) * s.nodes);
    moves(t, s.members * (t->entries + s.rows) * s.nodes);
    RUN_CASE(t, encode, a);
}

static void encode_gradient_case(trial *t, case_shape s, int f)
{
    encode_gradient_args a = {.forward = encoding(t, s, f), .tied = f == ACTIVATION_SIGMOID};
    a.forward.output = input(t, "output", all_rows(s) * s.nodes, 1);
    a.output_gradient =
        trial_floats(t, "output_gradient", COMPARE_GUARDS, all_rows(s) * s.nodes, 0, 1);
    a.gradient = random_layer(t, "gradient", COMPARE_CLOSE, s.members, s.words, s.nodes);
    moves(t, s.members * (t->entries + s.words) * s.nodes);
    RUN_CASE(t, encode_gradient, a);
}

static void cut_encode_gradient_case(trial *t, case_shape s, int mode)
{
    encode_gradient_args a = {.forward = {.members = s.members, .batch = renumbered(t, s, CROWDED)},
                              .tied = true};
    a.forward.values = input(t, "masked", a.forward.batch.capacity, 1);
    a.forward.output = input(t, "output", all_rows(s) * s.nodes, 1);
    a.output_gradient =
        trial_floats(t, "output_gradient", COMPARE_GUARDS, all_rows(s) * s.nodes, 0, 1);
    a.gradient =
        random_layer(t, "gradient", COMPARE_CLOSE, s.members, a.forward.batch.width, s.nodes);
    a.forward.encoder = a.gradient; // for its shape
    RUN_CASE(t, encode_gradient, a);
}

enum { LOSS_ONLY = 4, EXTREME = 8, CUT = 16 }; // added to a decoder_loss

static void decode_case(trial *t, case_shape s, int mode)
{
    decode_args a = {.members = s.members,
                     .loss = mode % LOSS_ONLY,
                     .target = mode & CUT ? renumbered(t, s, CROWDED) : random_batch(t, s),
                     .scale = 0.5F};
    s.words = a.target.width;
    a.decoder = random_layer(t, "weights", COMPARE_EXACT, s.members, s.nodes, s.words);
    a.codes = input(t, "codes", all_rows(s) * s.nodes, mode & EXTREME ? 40 : 1);
    a.row_losses = output(t, "row_losses", all_rows(s));
    if (!(mode & LOSS_ONLY)) {
        a.gradient = random_layer(t, "gradient", COMPARE_CLOSE, s.members, s.nodes, s.words);
        a.code_gradient = output(t, "code_gradient", all_rows(s) * s.nodes);
    }
    a.scratch = trial_buffer_of(
        t, "scratch", COMPARE_GUARDS,
        (int64_t)t->on->ops.decode_scratch(t->on, s.members, s.rows, s.nodes, s.words), NULL);
    t->flops = decode_flops(&a);
    RUN_CASE(t, decode, a);
}

/* With ReLU the members share their input, as in a first layer. */
static dense_args dense_layer(trial *t, case_shape s, activation f)
{
    dense_args a = {.members = s.members, .rows = s.rows, .nonlinearity = f};
    a.weights = random_layer(t, "weights", COMPARE_EXACT, s.members, s.words, s.nodes);
    a.input_stride = f == ACTIVATION_RELU ? 0 : (int64_t)s.rows * s.words;
    a.input = input(t, "input", (a.input_stride ? all_rows(s) : s.rows) * s.words, 1);
    return a;
}

static void dense_case(trial *t, case_shape s, int f)
{
    dense_args a = dense_layer(t, s, f);
    a.output = output(t, "output", all_rows(s) * s.nodes);
    t->flops = dense_flops(&a);
    RUN_CASE(t, dense, a);
}

static void dense_gradient_case(trial *t, case_shape s, int f)
{
    dense_gradient_args a = {.forward = dense_layer(t, s, f)};
    a.forward.output = input(t, "output", all_rows(s) * s.nodes, 1);
    a.output_gradient =
        trial_floats(t, "output_gradient", COMPARE_GUARDS, all_rows(s) * s.nodes, 0, 1);
    a.gradient = random_layer(t, "gradient", COMPARE_CLOSE, s.members, s.words, s.nodes);
    a.input_gradient =
        f == ACTIVATION_RELU ? NULL : output(t, "input_gradient", all_rows(s) * s.words);
    t->flops = dense_gradient_flops(&a);
    RUN_CASE(t, dense_gradient, a);
}

static void squared_error_case(trial *t, case_shape s, int mode)
{
    squared_error_args a = {.members = s.members, .rows = s.rows, .width = s.nodes, .scale = 0.25F};
    a.output = input(t, "output", all_rows(s) * s.nodes, 2);
    a.target = input(t, "target", (int64_t)s.rows * s.nodes, 2);
    a.row_losses = output(t, "row_losses", all_rows(s));
    a.gradient = output(t, "gradient", all_rows(s) * s.nodes);
    moves(t, (2 * all_rows(s) + s.rows) * s.nodes);
    RUN_CASE(t, squared_error, a);
}

enum { SMOOTHED = 2 }; // with weights, and each member's own labels

static void softmax_case(trial *t, case_shape s, int mode)
{
    softmax_args a = {.members = s.members, .rows = s.rows, .classes = s.nodes, .scale = 0.25F};
    a.logits = input(t, "logits", all_rows(s) * s.nodes, mode & EXTREME ? 200 : 3);
    a.output = output(t, "output", all_rows(s) * s.nodes);
    if (mode) {
        a.labels = random_labels(t, all_rows(s), s.nodes);
        a.row_losses = output(t, "row_losses", all_rows(s));
    }
    if (mode == SMOOTHED) {
        a.labels_stride = s.rows;
        a.weights = trial_floats(t, "weights", COMPARE_EXACT, s.rows, 0.6F, 0.4F);
        a.smoothing = 0.2F;
    }
    moves(t, 2 * all_rows(s) * s.nodes);
    RUN_CASE(t, softmax, a);
}

/* Training drops views and stacks each code too. Some rows have no view. */
static blend_args blending(trial *t, case_shape s, bool trains)
{
    blend_args a = {.members = s.members,
                    .rows = s.rows,
                    .views = 3,
                    .width = s.nodes,
                    .copies = trains ? 4 : 1,
                    .stream = stream,
                    .drop_below = 0x90000000U,
                    .view_stride = all_rows(s) * s.nodes + 1};
    a.step = trains ? trial_buffer_of(t, "step", COMPARE_EXACT, 1, &(uint32_t){41}) : NULL;
    a.sources = random_indices(t, "sources", s.rows, 1000);
    a.present = random_indices(t, "present", (int64_t)s.rows * a.views, 2);
    moves(t, all_rows(s) * s.nodes * (a.views + a.copies));
    return a;
}

static void blend_case(trial *t, case_shape s, int trains)
{
    blend_args a = blending(t, s, trains);
    a.codes = input(t, "codes", a.views * a.view_stride, 1);
    a.shares = output(t, "shares", all_rows(s) * a.views);
    a.stacks = output(t, "stacks", all_rows(s) * a.copies * s.nodes);
    RUN_CASE(t, blend, a);
}

static void blend_gradient_case(trial *t, case_shape s, int trains)
{
    blend_gradient_args a = {.forward = blending(t, s, trains)};
    a.forward.shares = input(t, "shares", all_rows(s) * a.forward.views, 1);
    a.stack_gradient = input(t, "stack_gradient", all_rows(s) * a.forward.copies * s.nodes, 1);
    a.code_gradient = trial_floats(t, "code_gradient", COMPARE_CLOSE,
                                   a.forward.views * a.forward.view_stride, 0, 1);
    RUN_CASE(t, blend_gradient, a);
}

static void add_case(trial *t, case_shape s, int mode)
{
    add_args a = {.count = all_rows(s) * s.nodes};
    a.term = input(t, "term", a.count, 1);
    a.sum = input(t, "sum", a.count, 1);
    moves(t, 3 * a.count);
    RUN_CASE(t, add, a);
}

static void standardise_case(trial *t, case_shape s, int mode)
{
    standardise_args a = {.rows = s.rows, .width = s.nodes, .variance_floor = 1e-3F};
    a.values = trial_floats(t, "values", COMPARE_CLOSE, (int64_t)s.rows * s.nodes, 0.5F, 0.5F);
    a.shift = output(t, "shift", s.nodes);
    a.scale = output(t, "scale", s.nodes);
    moves(t, 2L * s.rows * s.nodes);
    RUN_CASE(t, standardise, a);
}

enum { BETTER, WORSE, NOT_A_NUMBER };

static void judge_case(trial *t, case_shape s, int outcome)
{
    judge_args a = {.members = s.members,
                    .rows = s.rows,
                    .scale = 1.0F / (float)s.rows,
                    .patience = CASE_PATIENCE,
                    .curve_length = CASE_ROUNDS};
    a.row_losses = trial_floats(t, "row_losses", COMPARE_EXACT, all_rows(s),
                                outcome == BETTER  ? 1
                                : outcome == WORSE ? 9
                                                   : NAN,
                                0.5F);
    a.watches = varied_watches(t, s.members, s.rows);
    a.curve = trial_floats(t, "curve", COMPARE_CLOSE, (int64_t)s.members * CASE_ROUNDS, 5, 1);
    moves(t, all_rows(s));
    RUN_CASE(t, judge, a);
}

enum { PLAIN, KEEPS_BEST, ANNEALS };

static void adadelta_case(trial *t, case_shape s, int mode)
{
    adadelta_args a = {.members = s.members,
                       .size = (int64_t)s.words * s.nodes,
                       .rate = 5,
                       .rho = 0.95F,
                       .epsilon = 1e-6F,
                       .decay = 0.01F};
    int64_t count = s.members * a.size;
    a.watches = varied_watches(t, s.members, 0);
    a.gradient = input(t, "gradient", count + 1, 0.01F);
    if (mode == ANNEALS && a.gradient) {
        a.gradient++; // so that it is not aligned as the others are
        a.step = trial_buffer_of(t, "step", COMPARE_EXACT, 1, &(uint32_t){3});
        a.steps = 8;
    }
    a.best = mode == KEEPS_BEST ? input(t, "best", count, 1) : NULL;
    a.weights = trial_floats(t, "weights", COMPARE_CLOSE, count, 0, 0.1F);
    a.gradient_squares = trial_floats(t, "gradient_squares", COMPARE_CLOSE, count, 1e-5F, 1e-5F);
    a.step_squares = trial_floats(t, "step_squares", COMPARE_CLOSE, count, 1e-6F, 1e-6F);
    moves(t, 7 * count);
    RUN_CASE(t, adadelta, a);
}

static rmsprop_args updating(trial *t, case_shape s, int64_t size, int64_t gradient_size)
{
    rmsprop_args a = {.members = s.members,
                      .size = size,
                      .rate = 0.1F,
                      .rho = 0.99F,
                      .epsilon = 1e-3F,
                      .decay = 0.5F,
                      .steps = 8};
    int64_t count = s.members * a.size;
    a.watches = varied_watches(t, s.members, 0);
    a.step = trial_buffer_of(t, "step", COMPARE_EXACT, 1, &(uint32_t){3});
    a.gradient = input(t, "gradient", s.members * gradient_size, 0.01F);
    a.weights = trial_floats(t, "weights", COMPARE_CLOSE, count, 0, 0.1F);
    a.gradient_squares = trial_floats(t, "gradient_squares", COMPARE_CLOSE, count, 1e-6F, 1e-6F);
    moves(t, 5L * s.members * gradient_size);
    return a;
}

static void rmsprop_case(trial *t, case_shape s, int mode)
{
    rmsprop_args a = updating(t, s, (int64_t)s.words * s.nodes, (int64_t)s.words * s.nodes);
    RUN_CASE(t, rmsprop, a);
}

static void rmsprop_words_case(trial *t, case_shape s, int room)
{
    rmsprop_words_args a = {.sample = sample_for(t, s, random_batch(t, s), room), .nodes = s.nodes};
    a.update = updating(t, s, (s.words + 1L) * s.nodes + s.words, sampled_size(&a));
    RUN_CASE(t, rmsprop_words, a);
}

/* The shape's nodes are both the dense features and, up to a few vectors, the classes. */
static linear_set linear_heads(trial *t, case_shape s)
{
    linear_set h = {.members = s.members,
                    .rows = s.rows,
                    .words = s.words,
                    .nodes = s.nodes,
                    .classes = s.nodes % 37 + 1,
                    .sparse = random_gather(t, s).corpus};
    h.dense = input(t, "dense", (int64_t)s.rows * s.nodes, 0.3F);
    h.weights = trial_floats(t, "weights", COMPARE_CLOSE,
                             (int64_t)s.members * (s.words + s.nodes) * h.classes, 0, 0.7F);
    moves(t, s.members * (t->entries + (int64_t)s.rows * s.nodes) * h.classes);
    return h;
}

static void margins_case(trial *t, case_shape s, int mode)
{
    margins_args a = {.heads = linear_heads(t, s)};
    a.margins = output(t, "margins", all_rows(s) * a.heads.classes);
    RUN_CASE(t, margins, a);
}

enum { MOST_CHECKED_VISITS = 24 };

static void ascend_case(trial *t, case_shape s, int mode)
{
    ascend_args a = {.heads = linear_heads(t, s),
                     .visits =
                         t->timed || s.rows < MOST_CHECKED_VISITS ? s.rows : MOST_CHECKED_VISITS};
    a.order = random_indices(t, "visits", a.visits, s.rows);
    a.labels = random_labels(t, all_rows(s), a.heads.classes);
    a.costs = trial_floats(t, "costs", COMPARE_EXACT, s.rows, 1, 0.9F);
    a.duals = trial_floats(t, "duals", COMPARE_CLOSE, all_rows(s) * a.heads.classes, 0, 0.1F);
    RUN_CASE(t, ascend, a);
}

static void advance_case(trial *t, case_shape s, int mode)
{
    advance_args a = {trial_buffer_of(t, "step", COMPARE_EXACT, 1, &s.rows)};
    RUN_CASE(t, advance, a);
}

/* Two steps, which a device that can replays. */
static void recording_case(trial *t, case_shape s, int mode)
{
    device *on = t->on;
    gather_dense_args a = {.members = 1, .width = s.nodes, .choice = random_choice(t, s)};
    int64_t count = (int64_t)s.rows * s.nodes;
    float *rows = output(t, "batch", count),
          *sum = trial_floats(t, "sum", COMPARE_CLOSE, count, 0, 1);
    a.corpus = input(t, "corpus", ((int64_t)s.rows + EXTRA_ROWS) * s.nodes, 1);
    a.batch = rows;
    if (t->failed)
        return;
    if (on->ops.start_recording)
        on->ops.start_recording(on);
    for (int i = 0; i < (on->ops.start_recording ? 1 : 2); i++) {
        on->ops.gather_dense(on, &a);
        RUN(on, add, .count = count, .term = rows, .sum = sum);
        RUN(on, advance, (uint32_t *)a.choice.step);
    }
    recording *step = on->ops.start_recording ? on->ops.stop_recording(on) : NULL;
    if (!step)
        return;
    on->ops.replay(on, step);
    on->ops.replay(on, step);
    on->ops.forget(on, step);
}

static void consistency_case(trial *t, case_shape s, int heads)
{
    consistency_args a = {.members = s.members, .heads = heads};
    a.head = random_layer(t, "head", COMPARE_EXACT, s.members, s.nodes, heads * s.words);
    a.scores = output(t, "scores", (int64_t)s.members * s.nodes);
    moves(t, (int64_t)s.members * s.nodes * a.head.outputs);
    RUN_CASE(t, consistency, a);
}

static void crossover_case(trial *t, case_shape s, int slots)
{
    crossover_args a = {
        .members = s.members, .words = s.words, .nodes = s.nodes, .parents = slots - 1};
    int64_t count = s.members * ((a.words + 1L) * a.nodes + a.words);
    a.pool = input(t, "pool", slots * count, 1);
    a.parent_slots = random_indices(t, "parent_slots", (int64_t)s.members * a.parents, slots);
    a.picks = random_indices(t, "picks", (int64_t)s.members * a.nodes, slots * a.nodes);
    a.child = output(t, "child", count);
    moves(t, 2 * count);
    RUN_CASE(t, crossover, a);
}

/* The usual shapes are those of evolve and its heads, or of cotrain on a dense view. */
#define EVOLVE 10, 256, 10000, 40, 1
#define BLOCKS 10, 0, 10000, 40, 0
#define SAMPLED 1, 128, 50000, 128, 0.2F
#define LAYER 1, 1000, 256, 256, 0
#define PRODUCTS .has_products = true
#define TIMED(name, ...) .timed_as = (name), .usual = {__VA_ARGS__}

const operation_case operation_cases[] = {
    {"copy and zero", copy_case, .mode = 0},
    {"randomise", randomise_case, .mode = 0, TIMED("randomise", 10, 0, 400000, 0, 0)},
    {"gather_sparse, in order", gather_sparse_case, .mode = false},
    {"gather_sparse, by step", gather_sparse_case, .mode = true,
     TIMED("gather_sparse", 0, 256, 10000, 0, 1)},
    {"gather_dense", gather_dense_case, .mode = 0, TIMED("gather_dense", 10, 256, 0, 40, 0)},
    {"choose_words", choose_words_case, .mode = ROOMY,
     TIMED("choose_words", 0, 128, 50000, 0, 0.2F)},
    {"choose_words, crowded", choose_words_case, .mode = CROWDED},
    {"renumber", renumber_case, .mode = ROOMY, TIMED("renumber", 0, 128, 50000, 0, 0.2F)},
    {"renumber, crowded", renumber_case, .mode = CROWDED},
    {"gather_words", gather_words_case, .mode = ROOMY, TIMED("gather_words", SAMPLED)},
    {"corrupt", corrupt_case, .mode = 0, TIMED("corrupt", 10, 256, 10000, 0, 1)},
    {"perturb, jitter", perturb_case, .mode = false, TIMED("perturb", 5, 128, 0, 256, 0)},
    {"perturb, dropout", perturb_case, .mode = true},
    {"encode, repulsive", encode_case, .mode = ACTIVATION_SIGMOID, TIMED("encode", EVOLVE)},
    {"encode, ReLU", encode_case, .mode = ACTIVATION_RELU},
    {"encode_gradient, repulsive", encode_gradient_case, .mode = ACTIVATION_SIGMOID,
     TIMED("encode_gradient", EVOLVE)},
    {"encode_gradient, ReLU", encode_gradient_case, .mode = ACTIVATION_RELU},
    {"encode_gradient, words left out", cut_encode_gradient_case, .mode = 0},
    {"decode, sigmoid", decode_case, .mode = LOSS_SIGMOID, PRODUCTS,
     TIMED("decode-sigmoid", EVOLVE)},
    {"decode, sigmoid, large logits", decode_case, .mode = LOSS_SIGMOID + EXTREME, PRODUCTS},
    {"decode, softmax", decode_case, .mode = LOSS_SOFTMAX, PRODUCTS,
     TIMED("decode-softmax", EVOLVE)},
    {"decode, softmax, large logits", decode_case, .mode = LOSS_SOFTMAX + EXTREME, PRODUCTS},
    {"decode, softmax, words left out", decode_case, .mode = LOSS_SOFTMAX + CUT, PRODUCTS},
    {"decode, squared", decode_case, .mode = LOSS_SQUARED, PRODUCTS,
     TIMED("decode-squared", 1, 256, 2000, 256, 5)},
    {"decode, squared, loss only", decode_case, .mode = LOSS_SQUARED + LOSS_ONLY, PRODUCTS},
    {"dense, linear", dense_case, .mode = ACTIVATION_LINEAR, PRODUCTS},
    {"dense, ReLU", dense_case, .mode = ACTIVATION_RELU, PRODUCTS, TIMED("dense", LAYER)},
    {"dense_gradient, linear", dense_gradient_case, .mode = ACTIVATION_LINEAR, PRODUCTS,
     TIMED("dense_gradient", LAYER)},
    {"dense_gradient, ReLU", dense_gradient_case, .mode = ACTIVATION_RELU, PRODUCTS},
    {"squared_error", squared_error_case, .mode = 0, TIMED("squared_error", 1, 1000, 0, 256, 0)},
    {"softmax, probabilities", softmax_case, .mode = false},
    {"softmax, loss", softmax_case, .mode = true, TIMED("softmax", 10, 400, 0, 20, 0)},
    {"softmax, large logits", softmax_case, .mode = true + EXTREME},
    {"softmax, smoothed", softmax_case, .mode = SMOOTHED},
    {"blend, to predict", blend_case, .mode = false},
    {"blend, to train", blend_case, .mode = true, TIMED("blend", 5, 128, 0, 64, 0)},
    {"blend_gradient, of the mean", blend_gradient_case, .mode = false},
    {"blend_gradient, of stacks", blend_gradient_case, .mode = true,
     TIMED("blend_gradient", 5, 128, 0, 64, 0)},
    {"add", add_case, .mode = 0, TIMED("add", 1, 1000, 0, 32, 0)},
    {"standardise", standardise_case, .mode = 0, TIMED("standardise", 0, 200, 0, 400, 0)},
    {"judge, a lower loss", judge_case, .mode = BETTER, TIMED("judge", 10, 256, 0, 0, 0)},
    {"judge, a higher loss", judge_case, .mode = WORSE},
    {"judge, NaN", judge_case, .mode = NOT_A_NUMBER},
    {"adadelta", adadelta_case, .mode = PLAIN, TIMED("adadelta", BLOCKS)},
    {"adadelta, keeping the best", adadelta_case, .mode = KEEPS_BEST},
    {"adadelta, at a falling rate", adadelta_case, .mode = ANNEALS},
    {"rmsprop", rmsprop_case, .mode = 0, TIMED("rmsprop", BLOCKS)},
    {"rmsprop_words", rmsprop_words_case, .mode = ROOMY, TIMED("rmsprop_words", SAMPLED)},
    {"margins", margins_case, .mode = 0, TIMED("margins", 5, 256, 10000, 130, 1)},
    {"ascend", ascend_case, .mode = 0, TIMED("ascend", 5, 256, 10000, 130, 1)},
    {"advance", advance_case, .mode = 0, TIMED("advance", 0)},
    {"a recorded step", recording_case, .mode = 0},
    {"consistency, 2 heads", consistency_case, .mode = 2, TIMED("consistency", 10, 0, 20, 40, 0)},
    {"consistency, 5 heads", consistency_case, .mode = 5},
    {"crossover", crossover_case, .mode = 4, TIMED("crossover", BLOCKS)},
};
const int32_t operation_case_count = sizeof operation_cases / sizeof *operation_cases;
