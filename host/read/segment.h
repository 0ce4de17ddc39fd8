/* How much of a file a reader holds at a time. The fuzzers make it tiny, to test the cuts. */
#ifndef GRAFT_SEGMENT_H
#define GRAFT_SEGMENT_H

#ifndef SEGMENT_BYTES
#define SEGMENT_BYTES ((int64_t)1 << 20)
#endif

/* Of a binary file. */
#define SEGMENT_VALUES (SEGMENT_BYTES / 4)

/* For messages about what had to be decided before the rest was read. */
#define FIRST_SEGMENT "the file's first MiB"

#endif
