#include "host/run/driver.h"

#include <math.h>
#include <string.h>

#include "host/run/devices.h"

typedef struct {
    const problem *task;
    graft_context *context;
    graft_model *model;
    const method *method;
    void *run;
    checkpointing saving;
    double saved_at;
    bool has_checkpoint; // of this run
} driver;

static state_list list_state(const driver *d, const phase *now)
{
    state_list state = {0};
    trainer_list_state(&now->learner, &state);
    d->method->list_state(d->run, now, &state);
    return state;
}

static graft_status save_checkpoint(driver *d, const phase *now, int32_t step)
{
    double began = clock_seconds();
    state_list state = list_state(d, now);
    TRY(d->method->export(d->run, now, d->model));
    TRY(model_file_write(d->context, d->saving.checkpoint, d->model,
                         &(checkpoint){{true, now->number, step}, &state, d->task->on}));
    d->saved_at = add_time(d->context, GRAFT_TIME_SAVING, began);
    d->has_checkpoint = true;
    return GRAFT_OK;
}

static graft_status restore_checkpoint(const driver *d, phase *now)
{
    const trainer *learner = &now->learner;
    state_list state = list_state(d, now);
    int32_t step = d->saving.stopped.step;
    TRY(model_file_read_state(d->context, d->saving.resumed_from, d->model->classes.count,
                              &(checkpoint){d->saving.stopped, &state, learner->on}));
    learner->on->ops.upload(learner->on, learner->step, &step, sizeof step);
    trainer_look(learner);
    TRY(device_status(d->context, &now->memory));
    bool sound = step <= learner->steps;
    for (const watch *w = learner->seen; w < learner->seen + learner->members; w++)
        sound = sound && w->best_round >= 0 && w->best_round < w->rounds && w->rounds <= step;
    if (!sound)
        return FAIL(d->context, DATA, "%s is damaged: its rounds do not add up",
                    d->saving.resumed_from);
    note(d->context, "resuming %s at step %d of %d", now->name, step, learner->steps);
    return GRAFT_OK;
}

/* Between steps: report progress, and save if it is time or the user has cancelled. */
static graft_status attend(driver *d, const phase *now, int32_t step)
{
    graft_status status =
        progress(d->context, now->name, schedule_rows(&now->rows, step),
                 schedule_rows(&now->rows, now->learner.steps), trainer_loss(&now->learner));
    if (!d->saving.checkpoint)
        return status;
    if (status == GRAFT_CANCELLED ||
        clock_seconds() - d->saved_at >= setting_real(&d->context->settings, SET_CHECKPOINT_EVERY))
        TRY(save_checkpoint(d, now, step));
    if (status == GRAFT_CANCELLED)
        set_message(d->context,
                    "stopped in %s, and saved %s: repeat the command with --resume to continue",
                    now->name, d->saving.checkpoint);
    return status;
}

static graft_status run_steps(driver *d, phase *now, int32_t step)
{
    device *on = d->task->on;
    const trainer *learner = &now->learner;
    for (int state = WATCH_RUNNING; state == WATCH_RUNNING && step < learner->steps;) {
        double began = clock_seconds();
        for (int32_t queued = 0; queued < on->steps_per_look && step < learner->steps; queued++)
            phase_step(now, d->method->step, d->run, step++);
        state = trainer_look(learner);
        add_time(d->context, GRAFT_TIME_STEPS, began);
        TRY(phase_status(d->context, now));
        if (state == WATCH_DIVERGED)
            return FAIL(d->context, DIVERGED, "the loss is NaN or infinite");
        TRY(attend(d, now, step));
    }
    return GRAFT_OK;
}

static graft_status record_phase(driver *d, phase *now)
{
    int32_t points;
    const float *losses = trainer_curve(&now->memory, &now->learner, now->steps_per_point, &points);
    TRY(device_status(d->context, &now->memory));
    if (!history_add(&d->model->history, now->name, losses, points, now->score))
        return OUT_OF_MEMORY(d->context);
    char score[32] = "";
    if (!isnan(now->score))
        snprintf(score, sizeof score, ", score %.4f", now->score);
    note(d->context, "%s: loss %.4g to %.4g in %d steps%s", now->name, losses[0],
         losses[points - 1], points * now->steps_per_point, score);
    return GRAFT_OK;
}

static graft_status run_phase(driver *d, phase *now)
{
    bool restored = d->saving.resumed_from && now->number == d->saving.stopped.phase;
    double began = clock_seconds();
    TRY(d->method->plan_phase(d->run, now));
    TRY(device_status(d->context, &now->memory));
    if (restored)
        TRY(restore_checkpoint(d, now));
    else
        TRY(d->method->start_phase(d->run, now));
    add_time(d->context, GRAFT_TIME_BETWEEN_STEPS, began);
    TRY(run_steps(d, now, restored ? d->saving.stopped.step : 0));
    began = clock_seconds();
    TRY(d->method->end_phase(d->run, now));
    add_time(d->context, GRAFT_TIME_BETWEEN_STEPS, began);
    return record_phase(d, now);
}

static void explain_divergence(const driver *d, const char *where)
{
    const char *kept = d->has_checkpoint ? d->saving.checkpoint : NULL;
    set_message(d->context, "%s in %s: lower %s%s%s", graft_message(d->context), where,
                d->method == &evolve_method ? "--rate" : "--ae-rate or --sup-rate",
                kept ? "; the last good checkpoint is " : "", kept ? kept : "");
}

static graft_status run_phases(driver *d, arena *memory)
{
    TRY(d->method->open(d->task, memory, &d->run));
    TRY(device_status(d->context, memory));
    int32_t number = d->saving.resumed_from ? d->saving.stopped.phase : 0;
    if (d->saving.resumed_from && !d->method->has_phase(d->run, number))
        return FAIL(d->context, DATA, "%s is damaged: it stops after its run's end",
                    d->saving.resumed_from);
    for (; d->method->has_phase(d->run, number); number++) {
        phase now = {.number = number, .memory = {.on = d->task->on}, .score = NAN};
        graft_status status = run_phase(d, &now);
        if (status == GRAFT_ERROR_DIVERGED)
            explain_divergence(d, now.name);
        phase_free(&now);
        TRY(status);
    }
    double began = clock_seconds();
    TRY(d->method->export(d->run, NULL, d->model));
    add_time(d->context, GRAFT_TIME_BETWEEN_STEPS, began);
    return device_status(d->context, memory);
}

graft_status drive(const problem *task, graft_model *model, checkpointing saving)
{
    driver d = {task, task->context, model,           method_of(model),
                NULL, saving,        clock_seconds(), saving.resumed_from};
    arena memory = {.on = task->on};
    if (model->priors) // until the method knows better
        memcpy(model->priors, task->label_shares, model->classes.count * sizeof(float));
    graft_status status = run_phases(&d, &memory);
    arena_free(&memory);
    return status;
}
