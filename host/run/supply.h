/* Batches of one input for a phase that reads all the training rows, resident or streamed. */
#ifndef GRAFT_SUPPLY_H
#define GRAFT_SUPPLY_H

#include "host/run/method.h"

/* Which of the problem's rows is given back in place of one. Any thread may ask. */
typedef struct {
    int32_t (*of)(const void *user, uint32_t epoch, int32_t row);
    const void *user;
} partnering;

typedef struct {
    int32_t input;
    int32_t batch_rows;  // 0 is automatic
    bool only_with_view; // leaves out the rows that lack it
    float target_sum;    // if not 0, there are targets: sparse rows scaled to this sum
} supply_request;

typedef struct {
    const problem *task;
    supply_request request;
    resident source, targets;
    batch input, target;
    partnering partners;                    // optional
    int32_t *host_partners, *partner_order; // like the schedule's orders
    struct feeder *feed;                    // NULL unless the rows are streamed
    const int32_t *numbers;                 // of a load's rows, on the device
} supply;

static inline void scale_to_sum(float *values, int64_t count, float wanted)
{
    float sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    for (int64_t i = 0; i < count; i++)
        values[i] = wanted * values[i] / sum;
}

/* Plans the phase's rows too. The supply must stay where it is. Check the arena afterwards. */
graft_status supply_plan(const problem *task, supply_request request, phase *now, supply *rows);

/* From now on, a row's target is its partner's. Check the arena afterwards. */
void supply_plan_partners(supply *rows, phase *now, partnering partners);
void supply_start_epoch(supply *rows, const phase *now, uint32_t epoch);

/* Fills `input`, and `target` if there are targets. */
void supply_gather(supply *rows, row_choice chosen);

/* The first rows of the global shuffle. Check the arena afterwards. */
graft_status supply_sample(const supply *rows, phase *now, int32_t count, batch *sample);

#endif
