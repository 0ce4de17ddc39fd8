/* A list of strings in scratch files. They are mapped, so it reads as any other does, and takes
 * memory only where it has been touched since it was last evicted. */
#ifndef GRAFT_MAPPED_LIST_H
#define GRAFT_MAPPED_LIST_H

#include "host/base/scratch.h"
#include "host/base/strings.h"

/* Moves the list to disk, if it is not there yet, and gives its memory back. */
graft_status list_evict(graft_context *context, string_list *list);

/* For a list that is on disk already; else nothing. */
void list_release(const string_list *list);

/* The errno of its failure to grow, or 0. */
int list_disk_error(const string_list *list);

/* For strings.c. */
bool mapped_reserve(string_list *list, int64_t bytes, int64_t count);
void mapped_free(string_list *list);

#endif
