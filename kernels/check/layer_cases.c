/* Cases of layers and losses, forward and back. */
#include "kernels/check/operations.h"

CALLER(encode)
CALLER(encode_gradient)
CALLER(decode)
CALLER(dense)
CALLER(dense_gradient)
CALLER(squared_error)
CALLER(softmax)
CALLER(blend)
CALLER(blend_gradient)
CALLER(add)
CALLER(standardise)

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

/* With a sigmoid, as evolve has it: repulsion, and each member's own values. */
static encode_args encoding(trial *t, case_shape s, activation f)
{
    encode_args a = {.members = s.members, .nonlinearity = f, .batch = random_batch(t, s)};
    a.encoder = random_layer(t, "weights", COMPARE_EXACT, s.members, s.words, s.nodes);
    a.values = a.batch.values;
    if (f == ACTIVATION_SIGMOID) {
        a.repulsion = 0.125F;
        a.values_stride = a.batch.capacity;
        a.values = random_input(t, "masked", s.members * a.values_stride, 1);
    }
    return a;
}

void encode_case(trial *t, case_shape s, int f)
{
    encode_args a = encoding(t, s, f);
    a.output = blank_output(t, "output", all_rows(s) * s.nodes);
    trial_moves(t, s.members * (t->entries + s.rows) * s.nodes);
    RUN_CASE(t, encode, a);
}

void encode_gradient_case(trial *t, case_shape s, int f)
{
    encode_gradient_args a = {.forward = encoding(t, s, f), .tied = f == ACTIVATION_SIGMOID};
    a.forward.output = random_input(t, "output", all_rows(s) * s.nodes, 1);
    a.output_gradient =
        trial_floats(t, "output_gradient", COMPARE_GUARDS, all_rows(s) * s.nodes, 0, 1);
    a.gradient = random_layer(t, "gradient", COMPARE_CLOSE, s.members, s.words, s.nodes);
    trial_moves(t, s.members * (t->entries + s.words) * s.nodes);
    RUN_CASE(t, encode_gradient, a);
}

void cut_encode_gradient_case(trial *t, case_shape s, int mode)
{
    encode_gradient_args a = {.forward = {.members = s.members, .batch = renumbered(t, s, CROWDED)},
                              .tied = true};
    a.forward.values = random_input(t, "masked", a.forward.batch.capacity, 1);
    a.forward.output = random_input(t, "output", all_rows(s) * s.nodes, 1);
    a.output_gradient =
        trial_floats(t, "output_gradient", COMPARE_GUARDS, all_rows(s) * s.nodes, 0, 1);
    a.gradient =
        random_layer(t, "gradient", COMPARE_CLOSE, s.members, a.forward.batch.width, s.nodes);
    a.forward.encoder = a.gradient; // for its shape
    RUN_CASE(t, encode_gradient, a);
}

void decode_case(trial *t, case_shape s, int mode)
{
    decode_args a = {.members = s.members,
                     .loss = mode % LOSS_ONLY,
                     .target = mode & CUT ? renumbered(t, s, CROWDED) : random_batch(t, s),
                     .scale = 0.5F};
    s.words = a.target.width;
    a.decoder = random_layer(t, "weights", COMPARE_EXACT, s.members, s.nodes, s.words);
    a.codes = random_input(t, "codes", all_rows(s) * s.nodes, mode & EXTREME ? 40 : 1);
    a.row_losses = blank_output(t, "row_losses", all_rows(s));
    if (!(mode & LOSS_ONLY)) {
        a.gradient = random_layer(t, "gradient", COMPARE_CLOSE, s.members, s.nodes, s.words);
        a.code_gradient = blank_output(t, "code_gradient", all_rows(s) * s.nodes);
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
    a.input = random_input(t, "input", (a.input_stride ? all_rows(s) : s.rows) * s.words, 1);
    return a;
}

void dense_case(trial *t, case_shape s, int f)
{
    dense_args a = dense_layer(t, s, f);
    a.output = blank_output(t, "output", all_rows(s) * s.nodes);
    t->flops = dense_flops(&a);
    RUN_CASE(t, dense, a);
}

void dense_gradient_case(trial *t, case_shape s, int f)
{
    dense_gradient_args a = {.forward = dense_layer(t, s, f)};
    a.forward.output = random_input(t, "output", all_rows(s) * s.nodes, 1);
    a.output_gradient =
        trial_floats(t, "output_gradient", COMPARE_GUARDS, all_rows(s) * s.nodes, 0, 1);
    a.gradient = random_layer(t, "gradient", COMPARE_CLOSE, s.members, s.words, s.nodes);
    a.input_gradient =
        f == ACTIVATION_RELU ? NULL : blank_output(t, "input_gradient", all_rows(s) * s.words);
    t->flops = dense_gradient_flops(&a);
    RUN_CASE(t, dense_gradient, a);
}

void squared_error_case(trial *t, case_shape s, int mode)
{
    squared_error_args a = {.members = s.members, .rows = s.rows, .width = s.nodes, .scale = 0.25F};
    a.output = random_input(t, "output", all_rows(s) * s.nodes, 2);
    a.target = random_input(t, "target", (int64_t)s.rows * s.nodes, 2);
    a.row_losses = blank_output(t, "row_losses", all_rows(s));
    a.gradient = blank_output(t, "gradient", all_rows(s) * s.nodes);
    trial_moves(t, (2 * all_rows(s) + s.rows) * s.nodes);
    RUN_CASE(t, squared_error, a);
}

void softmax_case(trial *t, case_shape s, int mode)
{
    softmax_args a = {.members = s.members, .rows = s.rows, .classes = s.nodes, .scale = 0.25F};
    a.logits = random_input(t, "logits", all_rows(s) * s.nodes, mode & EXTREME ? 200 : 3);
    a.output = blank_output(t, "output", all_rows(s) * s.nodes);
    if (mode) {
        a.labels = random_labels(t, all_rows(s), s.nodes);
        a.row_losses = blank_output(t, "row_losses", all_rows(s));
    }
    if (mode == SMOOTHED) {
        a.labels_stride = s.rows;
        a.weights = trial_floats(t, "weights", COMPARE_EXACT, s.rows, 0.6F, 0.4F);
        a.smoothing = 0.2F;
    }
    trial_moves(t, 2 * all_rows(s) * s.nodes);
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
                    .stream = case_stream,
                    .drop_below = 0x90000000U,
                    .view_stride = all_rows(s) * s.nodes + 1};
    a.step = trains ? trial_buffer_of(t, "step", COMPARE_EXACT, 1, &(uint32_t){41}) : NULL;
    a.sources = random_indices(t, "sources", s.rows, 1000);
    a.present = random_indices(t, "present", (int64_t)s.rows * a.views, 2);
    trial_moves(t, all_rows(s) * s.nodes * (a.views + a.copies));
    return a;
}

void blend_case(trial *t, case_shape s, int trains)
{
    blend_args a = blending(t, s, trains);
    a.codes = random_input(t, "codes", a.views * a.view_stride, 1);
    a.shares = blank_output(t, "shares", all_rows(s) * a.views);
    a.stacks = blank_output(t, "stacks", all_rows(s) * a.copies * s.nodes);
    RUN_CASE(t, blend, a);
}

void blend_gradient_case(trial *t, case_shape s, int trains)
{
    blend_gradient_args a = {.forward = blending(t, s, trains)};
    a.forward.shares = random_input(t, "shares", all_rows(s) * a.forward.views, 1);
    a.stack_gradient =
        random_input(t, "stack_gradient", all_rows(s) * a.forward.copies * s.nodes, 1);
    a.code_gradient = trial_floats(t, "code_gradient", COMPARE_CLOSE,
                                   a.forward.views * a.forward.view_stride, 0, 1);
    RUN_CASE(t, blend_gradient, a);
}

void add_case(trial *t, case_shape s, int mode)
{
    add_args a = {.count = all_rows(s) * s.nodes};
    a.term = random_input(t, "term", a.count, 1);
    a.sum = random_input(t, "sum", a.count, 1);
    trial_moves(t, 3 * a.count);
    RUN_CASE(t, add, a);
}

void standardise_case(trial *t, case_shape s, int mode)
{
    standardise_args a = {.rows = s.rows, .width = s.nodes, .variance_floor = 1e-3F};
    a.values = trial_floats(t, "values", COMPARE_CLOSE, (int64_t)s.rows * s.nodes, 0.5F, 0.5F);
    a.shift = blank_output(t, "shift", s.nodes);
    a.scale = blank_output(t, "scale", s.nodes);
    trial_moves(t, 2L * s.rows * s.nodes);
    RUN_CASE(t, standardise, a);
}
