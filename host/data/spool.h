/* Pages in a scratch file, as they lie in memory. */
#ifndef GRAFT_SPOOL_H
#define GRAFT_SPOOL_H

#include "host/data/pages.h"

/* Writes the page's views, and sets its source. */
graft_status spool_write(graft_context *context, struct pages *all, page *held, int32_t views);

#endif
