/* An array as numpy.save writes it. */
#ifndef GRAFT_NPY_H
#define GRAFT_NPY_H

#include "host/read/reader.h"

/* Start from {0}, and free its file's buffer whatever happens. */
typedef struct {
    text_file file;
    const unsigned char *items;
    int64_t rows, columns; // the first axis, and all the others
    size_t item_size;
    char kind; // f, i, u or b for numbers; U or S for strings
    bool is_big_endian, is_fortran;
} npy_array;

graft_status npy_load(reader *in, npy_array *array);

static inline bool npy_has_strings(const npy_array *array)
{
    return array->kind == 'U' || array->kind == 'S';
}

double npy_number(const npy_array *array, int64_t row, int64_t column);

/* The index-th item as text, cut to fit; empty for NaN. `size` is at least NUMBER_SIZE. */
char *npy_spell(const npy_array *array, int64_t index, char *text, size_t size);

#endif
