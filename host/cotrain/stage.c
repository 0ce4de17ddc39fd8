#include "host/cotrain/stage.h"

enum { SAMPLE_ROWS = 512, PAPER_ROUNDS = 1000 };

static int32_t views_read(const stage *run)
{
    return run->view == SUPERVISED ? run->task->model->layout.view_count : 1;
}

static rows_in_hand plan_rows(const stage *run, arena *memory, int32_t most_rows)
{
    rows_in_hand rows = {.views = ON_HOST(memory, batch, views_read(run))};
    for (int32_t v = 0; rows.views && v < views_read(run); v++)
        rows.views[v] = batch_plan(
            memory, &run->task->corpus[run->view == SUPERVISED ? v : run->view], most_rows);
    rows.labels = run->view == SUPERVISED ? ON_DEVICE(memory, int32_t, most_rows) : NULL;
    return rows;
}

static void gather_rows(const stage *run, const rows_in_hand *rows, row_choice chosen)
{
    for (int32_t v = 0; v < views_read(run); v++)
        batch_gather(run->task->on, &rows->views[v], chosen);
    if (rows->labels)
        RUN(run->task->on, gather_dense, .members = 1, .width = 1, .corpus = run->labels,
            .choice = chosen, .batch = rows->labels);
}

static schedule plan_order(const stage *run, phase *now)
{
    const problem *task = run->task;
    const settings *chosen = &task->model->settings;
    const int32_t *rows = task->labelled;
    int32_t count = task->labelled_count;
    if (run->view != SUPERVISED) {
        int32_t *with_view = ON_HOST(&now->memory, int32_t, task->labels.rows);
        count = 0;
        for (int32_t row = 0; with_view && row < task->labels.rows; row++)
            if (follows_paper(chosen) || !task->views[run->view].lacking[row])
                with_view[count++] = row;
        rows = with_view;
        count = GREATEST(count, 1); // a stage needs a row, even if none has the view
    }
    return schedule_plan(&now->memory, rows, count, setting_integer(chosen, SET_BATCH),
                         setting_seed(chosen), now->number);
}

static int32_t rounds_of(const stage *run)
{
    const settings *chosen = &run->task->model->settings;
    if (run->view != SUPERVISED)
        return autoencoder_rounds(chosen);
    return setting_is(chosen, SET_SUP_ROUNDS, "auto") ? PAPER_ROUNDS
                                                      : setting_integer(chosen, SET_SUP_ROUNDS);
}

void stage_plan(const problem *task, int32_t view, int64_t size, phase *now, stage *run)
{
    const settings *chosen = &task->model->settings;
    bool supervised = view == SUPERVISED;
    *run = (stage){.task = task, .view = view};
    now->rows = plan_order(run, now);
    int32_t sample_rows =
        now->rows.batches == 1 ? now->rows.count : LEAST(now->rows.count, SAMPLE_ROWS);
    now->steps_per_point = 1;
    now->learner =
        (trainer){.members = setting_integer(chosen, SET_MEMBERS),
                  .steps = rounds_of(run),
                  .most_rows = GREATEST(sample_rows, now->rows.batch_rows),
                  .size = size,
                  .rate = (float)setting_real(chosen, supervised ? SET_SUP_RATE : SET_AE_RATE),
                  .patience = setting_integer(chosen, SET_PATIENCE),
                  .keeps_best = true};
    trainer_plan(&now->memory, &now->learner);
    if (supervised) {
        run->labels = UPLOADED(&now->memory, int32_t, task->labels.rows, task->labels.labels);
        run->classifier = supervision_plan(
            &now->memory, task->model, (int64_t)now->learner.range * now->learner.most_rows, true);
    } else {
        run->autoencoder = reconstruction_plan(&now->memory, task->model, view, &now->learner);
    }
    run->sample = plan_rows(run, &now->memory, sample_rows);
    if (now->rows.batches > 1)
        run->mini_batch = plan_rows(run, &now->memory, now->rows.batch_rows);
    if (!now->memory.failed) // a new schedule's order is the global shuffle
        gather_rows(run, &run->sample,
                    rows_in_order(now->rows.order, now->rows.count, 0, sample_rows));
}

static void run_stage(stage *run, const trainer *learner, member_range members,
                      const rows_in_hand *rows, bool learn)
{
    if (run->view == SUPERVISED)
        supervise(&run->classifier, learner, members, rows->views, rows->labels, learn);
    else
        reconstruct(&run->autoencoder, learner, members, rows->views, learn);
}

/* One round. It is judged before the update, so the best weights are those that gave the loss. */
void stage_step(stage *run, phase *now, row_choice rows)
{
    bool full_batch = now->rows.batches == 1;
    int32_t judged = run->sample.views->rows;
    if (!full_batch)
        gather_rows(run, &run->mini_batch, rows);
    for (member_range members = {0}; next_members(&now->learner, &members);) {
        run_stage(run, &now->learner, members, &run->sample, full_batch);
        trainer_judge(&now->learner, members, judged, 1.0F / (float)judged);
        if (!full_batch)
            run_stage(run, &now->learner, members, &run->mini_batch, true);
        trainer_update(&now->learner, members);
    }
}
