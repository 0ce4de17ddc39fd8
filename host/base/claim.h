/* Keeping two runs from one output. The kernel drops a lock when its process dies, so a file that
 * can be locked belongs to nobody. A file system without locks gives no protection. */
#ifndef GRAFT_CLAIM_H
#define GRAFT_CLAIM_H

#include <limits.h>

#include "host/base/context.h"

/* Start from {0}. */
typedef struct {
    char path[PATH_MAX]; // OUTPUT.lock
    FILE *file;
} claim;

graft_status claim_output(graft_context *context, const char *output, claim *taken);
void claim_release(claim *taken);

/* Locks a file that was opened by this name. False if another holds it, or has removed it since. */
bool take_lock(FILE *file, const char *path);

/* Removes the temporary files of this output that a killed process left. */
void remove_stale_temporaries(const char *output);

#endif
