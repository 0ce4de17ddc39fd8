/* One case on one device. A case asks for its buffers, filled the same way on every device, and
 * runs its operation. Afterwards every buffer is compared, inputs too, as are the guards around it.
 */
#ifndef GRAFT_TRIAL_H
#define GRAFT_TRIAL_H

#include "kernels/backend.h"

typedef enum {
    COMPARE_EXACT,
    COMPARE_CLOSE, // floats, which may be summed in another order
    COMPARE_GUARDS // scratch: only that nothing was written outside it
} comparison;

typedef struct {
    const char *name;
    comparison kind;
    size_t bytes;
    char *host;      // guard, contents, guard
    char *on_device; // the same; NULL for a buffer that stays on the host
} trial_buffer;

enum { MOST_BUFFERS = 64 };

typedef struct {
    device *on;
    uint32_t draws;
    bool failed; // for want of memory: a case must then not run its operation
    bool coarse; // inputs are exact in bf16, so that only results on the way are rounded
    bool timed;  // every member does work
    int32_t count;
    trial_buffer buffers[MOST_BUFFERS];

    /* The call that the case made, and its work: products, or else the least memory traffic. */
    void (*repeat)(device *on, const void *arguments);
    _Alignas(8) char arguments[320];
    double flops, bytes;
    int64_t entries; // of its sparse batch
} trial;

uint32_t trial_draw(trial *t);

/* Uniform in centre ± limit. */
float trial_uniform(trial *t, float centre, float limit);

/* `count` 4-byte values on the host, or NULL. */
void *trial_host(trial *t, int64_t count);

/* `count` 4-byte values on the device: these contents, or NaNs if they are NULL. */
void *trial_buffer_of(trial *t, const char *name, comparison kind, int64_t count,
                      const void *contents);

/* Floats on the device, uniform in centre ± limit. */
float *trial_floats(trial *t, const char *name, comparison kind, int64_t count, float centre,
                    float limit);

/* Makes the case's call, unless memory ran out, and keeps it to be repeated. */
void trial_call(trial *t, void (*call)(device *, const void *), const void *arguments,
                size_t bytes);

/* Says that the call must move so many 4-byte values. */
void trial_moves(trial *t, int64_t values);

/* Whether two finished trials agree; if not, says where. A NaN in a float agrees with nothing. */
bool trials_agree(trial *expected, trial *found, char *why, size_t size);
void trial_free(trial *t);

#endif
