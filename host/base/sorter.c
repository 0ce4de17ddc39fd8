#include "host/base/sorter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/memory.h"

enum { LARGEST_BUFFER = 1 << 30, SMALLEST_READ = 1 << 12, LARGEST_READ = 1 << 20 };

typedef struct {
    uint64_t key;
    uint32_t offset, size; // in a run the record follows, and the offset means nothing
} heading;

static heading *index_of(const sorter *s)
{
    return (heading *)(s->buffer + s->capacity) - s->count;
}

static int by_key(const void *left, const void *right)
{
    const heading *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void write_run(sorter *s)
{
    if (!s->count)
        return;
    heading *index = index_of(s);
    qsort(index, s->count, sizeof *index, by_key);
    for (const heading *item = index; item < index + s->count; item++) {
        scratch_append(&s->runs, item, sizeof *item);
        scratch_append(&s->runs, s->buffer + item->offset, item->size);
    }
    if (RESERVE(s->run_ends, s->run_capacity, s->run_count + 1))
        s->run_ends[s->run_count++] = s->runs.size;
    else
        s->runs.error = ENOMEM;
    s->used = s->count = 0;
}

void *sorter_add(sorter *s, uint64_t key, size_t size)
{
    int64_t needed = (int64_t)(size + sizeof(heading));
    if (s->used + s->count * (int64_t)sizeof(heading) + needed > s->capacity)
        write_run(s);
    if (needed > s->capacity) {
        free(s->buffer);
        s->capacity = (GREATEST(LEAST(s->budget, LARGEST_BUFFER), needed) + 15) / 16 * 16;
        s->buffer = malloc(s->capacity);
        s->runs.error = s->buffer ? s->runs.error : ENOMEM;
    }
    if (s->runs.error)
        return NULL;
    s->count++;
    *index_of(s) = (heading){key, (uint32_t)s->used, (uint32_t)size};
    s->used += (int64_t)size;
    return s->buffer + s->used - size;
}

typedef struct {
    int64_t offset, end; // of what is still on disk
    char *bytes;
    int64_t capacity, used, filled;
    heading next;
} cursor;

/* Returns 0 or errno. */
static int take(const sorter *s, cursor *run, int64_t size, const char **taken)
{
    int error = 0;
    if (run->filled - run->used < size) {
        int64_t wanted = LEAST(GREATEST(s->budget / s->run_count / 2, SMALLEST_READ), LARGEST_READ);
        run->offset -= run->filled - run->used;
        run->filled = LEAST(GREATEST(wanted, size), run->end - run->offset);
        if (!RESERVE(run->bytes, run->capacity, run->filled))
            return ENOMEM;
        error = scratch_read(&s->runs, run->offset, run->bytes, run->filled);
        run->offset += run->filled;
        run->used = 0;
    }
    *taken = run->bytes + run->used;
    run->used += size;
    return error;
}

static int take_heading(const sorter *s, cursor *run)
{
    const char *bytes = NULL;
    int error = take(s, run, sizeof run->next, &bytes);
    if (!error && bytes)
        memcpy(&run->next, bytes, sizeof run->next);
    return error;
}

static void swap(cursor *a, cursor *b)
{
    cursor kept = *a;
    *a = *b;
    *b = kept;
}

static void sift_down(cursor *heap, int64_t count, int64_t at)
{
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].next.key < heap[child].next.key;
        if (heap[at].next.key <= heap[child].next.key)
            return;
        swap(&heap[at], &heap[child]);
    }
}

static graft_status merge(graft_context *context, const sorter *s, cursor *heap,
                          record_visitor *visit, void *user)
{
    int64_t count = s->run_count;
    for (int64_t i = count - 1; i >= 0; i--) {
        heap[i] = (cursor){.offset = i ? s->run_ends[i - 1] : 0, .end = s->run_ends[i]};
        TRY(scratch_status(context, take_heading(s, &heap[i])));
        sift_down(heap, count, i);
    }
    for (const char *record = NULL; count; sift_down(heap, count, 0)) {
        TRY(scratch_status(context, take(s, heap, heap->next.size, &record)));
        TRY(visit(heap->next.key, record, heap->next.size, user));
        if (heap->used == heap->filled && heap->offset == heap->end)
            swap(heap, &heap[--count]);
        else
            TRY(scratch_status(context, take_heading(s, heap)));
    }
    return GRAFT_OK;
}

graft_status sorter_drain(graft_context *context, sorter *s, record_visitor *visit, void *user)
{
    write_run(s);
    free(s->buffer);
    s->buffer = NULL;
    s->capacity = 0;
    TRY(scratch_flush(context, &s->runs));
    cursor *heap = calloc(s->run_count + 1, sizeof *heap);
    graft_status status = heap ? merge(context, s, heap, visit, user) : OUT_OF_MEMORY(context);
    for (int64_t i = 0; heap && i < s->run_count; i++)
        free(heap[i].bytes);
    free(heap);
    return status;
}

void sorter_free(sorter *s)
{
    free(s->buffer);
    free(s->run_ends);
    scratch_close(&s->runs);
}
