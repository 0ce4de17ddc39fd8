/* A row as a person would read it. */
#ifndef GRAFT_ROW_TEXT_H
#define GRAFT_ROW_TEXT_H

#include "host/data/dataset.h"

/* Adds to the text of the row being built, if the data keeps texts. False without memory. */
bool remember_text(graft_data *data, const char *text, size_t length);

/* The view's name and a colon, the row's first numbers there, and a checksum if it has more. */
void describe_numbers(const graft_data *data, int32_t view, int32_t row, char *text, size_t size);

#endif
