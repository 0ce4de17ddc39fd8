/* Text to word counts. Saved vocabularies depend on these rules:
 *
 * A word is a run of letters, marks and digits, after NFKC normalisation and case folding. Scripts
 * written without spaces give each pair of neighbouring characters. Anything else separates words,
 * bytes that are not UTF-8 included. A word of more than LONGEST_WORD bytes is left out. */
#ifndef GRAFT_TOKENISER_H
#define GRAFT_TOKENISER_H

#include "host/data/dataset.h"

enum { LONGEST_WORD = 128 };

/* Adds the text's words to the row being built; or, if the data has pages, leaves that to the
 * next function. */
graft_status tokenise(reader *in, raw_view *view, const char *text, size_t length);

/* False without memory. It counts the texts that have invalid bytes. */
bool tokenise_waiting(raw_view *view, int32_t rows, int64_t *invalid_texts);

#endif
