/* Which spellings are one label, and which mean no label. */
#ifndef GRAFT_LABELS_H
#define GRAFT_LABELS_H

#include "host/data/dataset.h"

/* Joins the items of a list in one cell, where it separates words. */
#define ITEM_SEPARATOR '\x1F'

/* The label's number in the data, which gains it if it is new; or NO_LABEL. */
graft_status label_add(reader *in, const char *label, int32_t *number);

/* NO_LABEL if no row has it. */
int32_t label_find(const graft_data *data, const char *label);

/* Warns of classes whose names differ only by case, width, spaces or a final full stop. */
graft_status warn_of_lookalikes(graft_context *context, const string_list *classes);

#endif
