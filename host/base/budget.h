/* How much of the host's memory graft may use. */
#ifndef GRAFT_BUDGET_H
#define GRAFT_BUDGET_H

#include "host/base/context.h"
#include "host/base/strings.h"

/* --memory, or else most of this rank's share of what the machine and its cgroups allow. */
int64_t memory_cap(const graft_context *context);

/* --memory, or else all of that share: a run that needs more is refused. */
int64_t memory_limit(const graft_context *context);

/* What any one buffer of rows or words may take before it spills to disk: this part of the cap. */
enum { BUFFERS = 8 };
int64_t buffer_bytes(const graft_context *context);

/* The least of the limits of the cgroups that `list` names, as /proc/self/cgroup does, and of their
 * parents. INT64_MAX if there is none. */
int64_t cgroup_limit(const char *list, const char *root);

/* As --memory takes it, rounded up. Returns `text`. */
char *spell_bytes(double bytes, char text[NUMBER_SIZE]);

#endif
