/* Sorting more records than memory holds: runs go to a scratch file, and are merged. */
#ifndef GRAFT_SORTER_H
#define GRAFT_SORTER_H

#include "host/base/scratch.h"

/* Start from {.budget = bytes}, and free it whatever happens. */
typedef struct {
    int64_t budget;
    char *buffer; // records from its start, and their index from its end
    int64_t capacity, used, count;
    scratch runs;
    int64_t *run_ends, run_count, run_capacity;
} sorter;

/* Room for a record, until the next call. NULL after a failure, which `sorter_drain` reports. */
void *sorter_add(sorter *s, uint64_t key, size_t size);

typedef graft_status record_visitor(uint64_t key, const void *record, size_t size, void *user);

/* Visits the records by rising key. They are aligned to 4 bytes if all their sizes are. */
graft_status sorter_drain(graft_context *context, sorter *s, record_visitor *visit, void *user);
void sorter_free(sorter *s);

#endif
