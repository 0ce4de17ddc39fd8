/* A file of labels, of any format, and which of its columns is which. */
#ifndef GRAFT_LABEL_TABLE_H
#define GRAFT_LABEL_TABLE_H

#include "host/read/header.h"

/* Start from {0}, and free it whatever happens. */
typedef struct {
    table grid;
    header head;
    int32_t label, id;    // the id may be NO_COLUMN
    bool is_from_suggest; // it starts with id,text,label
} label_table;

graft_status label_table_read(reader *in, const char *path, label_table *labels);
void label_table_free(label_table *labels);

#endif
