/* A whole file in memory, unpacked if it is gzip. The path "-" is the standard input. */
#ifndef GRAFT_TEXT_FILE_H
#define GRAFT_TEXT_FILE_H

#include "host/data/dataset.h"

/* Stands for what could not be decoded: a byte that UTF-8 never has. */
#define INVALID_BYTE '\xFE'

/* Start from {0}; reading again reuses the buffer. Free `buffer`. */
typedef struct {
    char *buffer;
    int64_t capacity;
    char *text; // after any byte-order mark, and followed by a NUL
    size_t length;
    char line_end;
} text_file;

/* Converts from --encoding, and makes each NUL a space. */
graft_status text_file_read(reader *in, const char *path, text_file *file);
graft_status binary_file_read(reader *in, const char *path, text_file *file);

/* "the standard input" for "-". */
const char *shown_path(const char *path);

/* Start from {0}. */
typedef struct {
    const char *text; // without the line's end
    size_t length, next;
    int64_t number;
} line;

/* A lone CR ends lines only in a file that has several, and no LF. */
bool next_line(const text_file *file, line *at);

/* Takes the next run of bytes between white space off the front of `rest`. */
bool next_word(line *rest, const char **word, size_t *length);

#endif
