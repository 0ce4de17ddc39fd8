/* Random arguments for the cases. */
#ifndef GRAFT_INPUTS_H
#define GRAFT_INPUTS_H

#include "kernels/check/cases.h"

extern const draw_stream case_stream;

int64_t all_rows(case_shape s);
float *random_input(trial *t, const char *name, int64_t count, float limit);
float *blank_output(trial *t, const char *name, int64_t count);
const int32_t *random_indices(trial *t, const char *name, int64_t count, int32_t below);

/* Every fourth row has none. */
const int32_t *random_labels(trial *t, int64_t count, int32_t classes);

/* Rows from a corpus of s.rows + EXTRA_ROWS, as the last and shorter batch of an epoch. */
enum { EXTRA_ROWS = 3 };
row_choice random_choice(trial *t, case_shape s);

/* How likely a word is to be in a row, if about `percent` of the words are. It may exceed 1. */
double word_chance(int32_t word, int32_t words, double percent);

/* Arguments that gather a batch, with empty rows, an unused word and one in nearly every row. */
gather_sparse_args random_gather(trial *t, case_shape s);

/* The batch that they give, by the reference. */
sparse_batch random_batch(trial *t, case_shape s);

/* Each member's block has an odd number of floats to spare, so that nothing is aligned. */
layer random_layer(trial *t, const char *name, comparison kind, int32_t members, int32_t inputs,
                   int32_t outputs);

/* Members that are new, have just improved, are out of patience, have stopped, and so on in turn.
 */
enum { CASE_PATIENCE = 3, CASE_ROUNDS = 10 };
watch *varied_watches(trial *t, int32_t members, int32_t start);

#endif
