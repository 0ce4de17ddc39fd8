#include "host/evolve/assembly.h"

#include "kernels/philox.h"

assembly assembly_plan(const classroom *room, phase *now)
{
    const settings *chosen = &room->task->model->settings;
    int32_t rows = room->task->labels.rows;
    return (assembly){.room = room,
                      .stream = {setting_seed(chosen), DRAW_PARTNERS, now->number * MOST_MEMBERS},
                      .share = setting_real(chosen, SET_ASSEMBLE),
                      .class_of = ON_HOST(&now->memory, int32_t, rows),
                      .class_ends = ON_HOST(&now->memory, int32_t, room->classes + 1L),
                      .by_class = ON_HOST(&now->memory, int32_t, room->count),
                      .host_partners = ON_HOST(&now->memory, int32_t, rows),
                      .partners = ON_DEVICE(&now->memory, int32_t, rows)};
}

static void sort_by_class(assembly *pairs, const int32_t *labels)
{
    const classroom *room = pairs->room;
    int32_t *ends = pairs->class_ends;
    for (int32_t row = 0; row < room->task->labels.rows; row++)
        pairs->class_of[row] = NO_LABEL;
    for (int32_t c = 0; c <= room->classes; c++)
        ends[c] = 0;
    for (int32_t i = 0; i < room->count; i++)
        if (labels[i] >= 0 && labels[i] + 2 <= room->classes)
            ends[labels[i] + 2]++;
    for (int32_t c = 1; c <= room->classes; c++)
        ends[c] += ends[c - 1];
    for (int32_t i = 0; i < room->count; i++) // each class's start moves on to its end
        if (labels[i] >= 0) {
            pairs->class_of[room->rows[i]] = i < room->labelled ? NO_LABEL : labels[i];
            pairs->by_class[ends[labels[i] + 1]++] = room->rows[i];
        }
}

void assembly_draw(assembly *pairs, const int32_t *labels, const schedule *rows, uint32_t epoch)
{
    device *on = pairs->room->task->on;
    sort_by_class(pairs, labels);
    for (int32_t i = 0; i < rows->count; i++) {
        int32_t row = rows->host_order[i], c = pairs->class_of[row];
        pairs->host_partners[i] = row;
        if (c == NO_LABEL || draw(pairs->stream, 0, epoch, row, 0) >= pairs->share * 0x1p32)
            continue;
        uint64_t size = pairs->class_ends[c + 1] - pairs->class_ends[c];
        pairs->host_partners[i] =
            pairs->by_class[pairs->class_ends[c] +
                            (draw(pairs->stream, 0, epoch, row, 1) * size >> 32)];
    }
    on->ops.upload(on, pairs->partners, pairs->host_partners, rows->count * sizeof(int32_t));
}
