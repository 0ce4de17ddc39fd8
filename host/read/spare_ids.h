/* Columns such as `patient_id`, or the index that pandas writes. They do not name the rows, but to
 * join by position or row number in spite of them would pair the wrong rows. */
#ifndef GRAFT_SPARE_IDS_H
#define GRAFT_SPARE_IDS_H

#include "host/read/row_names.h"

/* The number of the data's column with that name; −1 if it has no room or no use for one. */
graft_status spare_named(reader *in, const char *name, int32_t *spare);

/* Fills columns[MOST_SPARE_IDS] with the table's column for each of the data's, or NO_COLUMN. */
graft_status find_spare_ids(const header *head, const naming *names, int32_t *columns);

/* For the row being built. False without memory. */
bool add_spare_id(graft_data *data, int32_t spare, const char *id);
bool add_spare_ids(graft_data *data, const table *grid, int32_t row, const int32_t *columns);

/* NULL if the data has no such column. */
const string_list *spare_ids_named(const graft_data *data, const char *name);

/* Gives each view's file that has no ids its best spare ones. */
graft_status adopt_spare_ids(graft_context *context, graft_data *const *files, int32_t count);

/* The name of a column that both have, and differ in; else NULL. */
const char *spare_ids_differ(const graft_data *a, const graft_data *b);

#endif
