#include "host/run/supply.h"

static const float *upload_targets(arena *memory, const matrix *view, float target_sum)
{
    arena scratch = {0};
    float *targets = ON_HOST(&scratch, float, view->starts[view->rows]);
    for (int32_t row = 0; targets && row < view->rows; row++) {
        float sum = 0;
        for (int64_t e = view->starts[row]; e < view->starts[row + 1]; e++)
            sum += view->values[e];
        for (int64_t e = view->starts[row]; e < view->starts[row + 1]; e++)
            targets[e] = target_sum * view->values[e] / sum;
    }
    memory->failed |= scratch.failed;
    const float *there = UPLOADED(memory, float, view->starts[view->rows], targets);
    arena_free(&scratch);
    return there;
}

graft_status supply_plan(const problem *task, supply_request request, phase *now, supply *rows)
{
    arena *memory = &now->memory;
    const matrix *view = &task->views[request.input];
    *rows = (supply){.task = task, .request = request, .source = task->corpus[request.input]};
    int32_t *listed = request.only_with_view ? ON_HOST(memory, int32_t, view->rows) : NULL,
            count = listed ? 0 : view->rows;
    for (int32_t row = 0; listed && row < view->rows; row++)
        if (!view->lacking[row])
            listed[count++] = row;
    count = GREATEST(count, 1); // a phase needs a row, even if none has the view
    now->rows = schedule_plan(memory, listed, count, request.batch_rows,
                              setting_seed(&task->model->settings), now->number);
    rows->input = batch_plan(memory, &rows->source, now->rows.batch_rows);
    if (request.target_sum > 0) {
        rows->targets = rows->source;
        rows->targets.sparse.values = upload_targets(memory, view, request.target_sum);
        rows->targets.entries = rows->targets.longest_row * now->rows.batch_rows; // may repeat
        rows->target = batch_plan(memory, &rows->targets, now->rows.batch_rows);
    }
    return GRAFT_OK;
}

void supply_plan_partners(supply *rows, phase *now, partnering partners)
{
    rows->partners = partners;
    rows->host_partners = ON_HOST(&now->memory, int32_t, now->rows.count);
    rows->partner_order = ON_DEVICE(&now->memory, int32_t, now->rows.count);
}

void supply_start_epoch(supply *rows, const phase *now, uint32_t epoch)
{
    device *on = rows->task->on;
    for (int32_t i = 0; i < now->rows.count; i++)
        rows->host_partners[i] =
            rows->partners.of(rows->partners.user, epoch, now->rows.host_order[i]);
    on->ops.upload(on, rows->partner_order, rows->host_partners, now->rows.count * sizeof(int32_t));
}

void supply_gather(supply *rows, row_choice chosen)
{
    batch_gather(rows->task->on, &rows->input, chosen);
    if (!(rows->request.target_sum > 0))
        return;
    if (rows->partner_order)
        chosen.order = rows->partner_order;
    batch_gather(rows->task->on, &rows->target, chosen);
}

graft_status supply_sample(const supply *rows, phase *now, int32_t count, batch *sample)
{
    *sample = batch_plan(&now->memory, &rows->source, count);
    if (!now->memory.failed) // a new schedule's order is the global shuffle
        batch_gather(rows->task->on, sample, rows_in_order(now->rows.order, count, 0, count));
    return GRAFT_OK;
}
