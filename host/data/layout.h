/* Which views a set of rows has, and which columns of a table they come from. */
#ifndef GRAFT_LAYOUT_H
#define GRAFT_LAYOUT_H

#include "host/base/context.h"
#include "host/base/strings.h"
#include "host/data/limits.h"

enum { NO_INDEX = -1 };

typedef struct {
    char *name;
    bool is_text;
    int32_t width;       // of numbers
    string_list columns; // empty unless its file names them
    int32_t first_index; // 0 or 1 if svmlight gave the view, else NO_INDEX
} view_layout;

typedef struct {
    int32_t view_count;
    view_layout *views;
    char *label_column, *id_column; // NULL if there is none
    bool has_view_files;            // each view came from a file of its own
} layout;

/* Refuses a name that is taken. The new view is the last. */
graft_status layout_add_view(graft_context *context, layout *to, const char *name, bool is_text,
                             int32_t width);
graft_status layout_copy_view(graft_context *context, const view_layout *from, layout *to);
graft_status layout_copy(graft_context *context, const layout *from, layout *to);

/* Keeps the views that --views names, if it is given. */
graft_status layout_select(graft_context *context, layout *views, const char *names);

/* −1 if it is absent. */
int32_t layout_find(const layout *in, const char *name);
const char *layout_summary(const layout *of, char *text, size_t size);

/* Whether rows of one layout can stand for rows of the other. */
bool layouts_agree(const layout *a, const layout *b);

/* Whether their views and columns also have the same names. */
bool layouts_equal(const layout *a, const layout *b);
void layout_free(layout *freed);

#endif
