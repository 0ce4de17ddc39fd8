/* What each column of a table is for. */
#ifndef GRAFT_COLUMNS_H
#define GRAFT_COLUMNS_H

#include "host/read/row_names.h"

typedef struct {
    const table *grid;
    naming names;
    int32_t view_count;
    column_list *views;
} column_plan;

/* The first table gives the data its layout, from the flags or the usual names. Later tables, and
 * those read for a model, are matched to it by name. Free the plan whatever the status. */
graft_status columns_plan(const header *head, const table *grid, column_plan *plan);
void columns_free(column_plan *plan);

#endif
