#include "host/run/trainer.h"

#include <math.h>

static const float rho = 0.95F, epsilon = 1e-6F, rmsprop_rho = 0.99F;

void trainer_plan(arena *memory, trainer *learner)
{
    int64_t members = learner->members, weights = members * learner->size;
    learner->on = memory->on;
    if (!learner->range)
        learner->range = LEAST(learner->members, memory->on->members_per_call);
    learner->weights = ON_DEVICE(memory, float, weights);
    learner->gradient_squares = ON_DEVICE(memory, float, weights);
    learner->step_squares = learner->rmsprop_epsilon > 0 ? NULL : ON_DEVICE(memory, float, weights);
    learner->best = learner->keeps_best ? ON_DEVICE(memory, float, weights) : NULL;
    learner->gradient = ON_DEVICE(memory, float, learner->range * learner->size);
    learner->row_losses = ON_DEVICE(memory, float, (int64_t)learner->range * learner->most_rows);
    learner->curve = ON_DEVICE(memory, float, members * learner->steps);
    learner->watches = ON_DEVICE(memory, watch, members);
    learner->step = ON_DEVICE(memory, uint32_t, 1);
    learner->seen = ON_HOST(memory, watch, members);
}

bool next_members(const trainer *learner, member_range *members)
{
    int32_t running = members->first + members->count;
    while (running < learner->members && learner->seen[running].state != WATCH_RUNNING)
        running++;
    int32_t first = running - running % learner->range;
    *members = (member_range){first, LEAST(learner->range, learner->members - first)};
    return running < learner->members;
}

layer layer_at(float *blocks, int64_t size, int64_t offset, int32_t inputs, int32_t outputs)
{
    return (layer){blocks + offset, blocks + offset + (int64_t)inputs * outputs, size, inputs,
                   outputs};
}

void randomise_layer(device *on, layer weights, int32_t members, draw_stream stream,
                     uint32_t tensor_number)
{
    RUN(on, randomise, .members = members, .stream = stream, .values = weights.weights,
        .count = (int64_t)weights.inputs * weights.outputs, .stride = weights.stride,
        .tensor = tensor_number,
        .limit = (float)sqrt(6 / ((double)weights.inputs + weights.outputs)));
}

void trainer_judge(const trainer *learner, member_range members, int32_t rows, float scale)
{
    int64_t first = members.first;
    RUN(learner->on, judge, .members = members.count, .rows = rows,
        .row_losses = learner->row_losses, .scale = scale, .patience = learner->patience,
        .watches = learner->watches + first, .curve = learner->curve + first * learner->steps,
        .curve_length = learner->steps);
}

void trainer_update(const trainer *learner, member_range members)
{
    int64_t start = members.first * learner->size;
    if (!learner->step_squares) {
        RUN(learner->on, rmsprop, .members = members.count, .size = learner->size,
            .watches = learner->watches + members.first, .gradient = learner->gradient,
            .weights = learner->weights + start,
            .gradient_squares = learner->gradient_squares + start, .rate = learner->rate,
            .rho = rmsprop_rho, .epsilon = learner->rmsprop_epsilon, .decay = learner->decay,
            .step = learner->step, .steps = learner->steps);
        return;
    }
    RUN(learner->on, adadelta, .members = members.count, .size = learner->size,
        .watches = learner->watches + members.first, .gradient = learner->gradient,
        .weights = learner->weights + start, .gradient_squares = learner->gradient_squares + start,
        .step_squares = learner->step_squares + start,
        .best = learner->best ? learner->best + start : NULL, .rate = learner->rate, .rho = rho,
        .epsilon = epsilon, .decay = learner->decay,
        .step = learner->anneals ? learner->step : NULL, .steps = learner->steps);
}

int trainer_look(const trainer *learner)
{
    int state = WATCH_STOPPED;
    learner->on->ops.download(learner->on, learner->seen, learner->watches,
                              learner->members * sizeof(watch));
    for (int32_t m = 0; m < learner->members; m++) {
        if (learner->seen[m].state == WATCH_DIVERGED)
            return WATCH_DIVERGED;
        if (learner->seen[m].state == WATCH_RUNNING)
            state = WATCH_RUNNING;
    }
    return state;
}

double trainer_loss(const trainer *learner)
{
    double sum = 0;
    for (int64_t m = 0; m < learner->members; m++) {
        float loss = NAN;
        if (learner->seen[m].rounds > 0)
            learner->on->ops.download(
                learner->on, &loss,
                learner->curve + m * learner->steps + learner->seen[m].rounds - 1, sizeof loss);
        sum += loss;
    }
    return sum / learner->members;
}

float *trainer_curve(arena *memory, const trainer *learner, int32_t steps_per_point,
                     int32_t *points)
{
    int64_t members = learner->members, rounds = 0;
    for (int32_t m = 0; m < members; m++)
        rounds = GREATEST(rounds, learner->seen[m].rounds);
    *points = (int32_t)(rounds / steps_per_point);
    float *curve = ON_HOST(memory, float, members * learner->steps),
          *means = ON_HOST(memory, float, *points);
    if (memory->failed)
        return NULL;
    learner->on->ops.download(learner->on, curve, learner->curve,
                              members * learner->steps * sizeof *curve);
    for (int64_t point = 0; point < *points; point++) {
        double sum = 0;
        for (int64_t m = 0; m < members; m++)
            for (int64_t step = point * steps_per_point; step < (point + 1) * steps_per_point;
                 step++)
                sum += curve[m * learner->steps + LEAST(step, learner->seen[m].rounds - 1)];
        means[point] = (float)(sum / (double)(members * steps_per_point));
    }
    return means;
}

void trainer_list_state(const trainer *learner, state_list *state)
{
    int64_t members = learner->members, weights = members * learner->size;
    state_add(state, (state_item){"weights", STATE_FLOATS, weights, learner->weights, true});
    state_add(state, (state_item){"gradient_squares", STATE_FLOATS, weights,
                                  learner->gradient_squares, true});
    if (learner->step_squares)
        state_add(state,
                  (state_item){"step_squares", STATE_FLOATS, weights, learner->step_squares, true});
    state_add(state,
              (state_item){"curve", STATE_FLOATS, members * learner->steps, learner->curve, true});
    state_add(state, (state_item){"watches", STATE_INTEGERS, members * (int64_t)(sizeof(watch) / 4),
                                  learner->watches, true});
    if (learner->best)
        state_add(state, (state_item){"best", STATE_FLOATS, weights, learner->best, true});
}

void copy_members(device *on, int32_t members, int64_t count, float *to, int64_t to_stride,
                  const float *from, int64_t from_stride)
{
    RUN(on, copy, .to = to, .from = from, .bytes = count * sizeof(float), .count = members,
        .to_pitch = to_stride * sizeof(float), .from_pitch = from_stride * sizeof(float));
}
