/* A MATLAB file: a cell of views, or one matrix, beside a vector of labels. */
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/data/dataset.h"
#include "host/data/matlab_array.h"
#include "host/store/hdf5.h"

enum { LABEL_SIZE = 1024 };

typedef struct {
    reader *in;
    mat_t *file;
    string_list names; // of the variables
    char summary[400];
    matvar_t *views_variable, *labels_variable;
    matvar_t **views; // within those two
    matvar_t *labels;
    int32_t view_count;
    size_t label_count;
    bool samples_in_columns;
    arena memory;
} matlab_file;

/* matio reads a version 5 variable that is cut short as if it ended in zeros. Each one starts with
 * its type and length; bytes of another type after the last are common, and harmless. */
static bool is_cut_short(const char *path)
{
    enum { ORDER_MARK_AT = 126, NATIVE_ORDER = 'M' << 8 | 'I' };
    FILE *file = fopen(path, "rbe");
    uint16_t order;
    uint32_t tag[2];
    bool whole = file && fseeko(file, ORDER_MARK_AT, SEEK_SET) == 0 &&
                 fread(&order, sizeof order, 1, file) == 1;
    while (whole && fread(tag, sizeof tag, 1, file) == 1) {
        uint32_t type = order == NATIVE_ORDER ? tag[0] : __builtin_bswap32(tag[0]);
        off_t length = order == NATIVE_ORDER ? tag[1] : __builtin_bswap32(tag[1]);
        if (type != MAT_T_MATRIX && type != MAT_T_COMPRESSED)
            break;
        whole = fseeko(file, length - 1, SEEK_CUR) == 0 && fgetc(file) != EOF;
    }
    if (file)
        fclose(file);
    return !whole;
}

static graft_status list_variables(matlab_file *m)
{
    for (matvar_t *info; (info = Mat_VarReadNextInfo(m->file));) {
        bool added = !info->name || list_add_string(&m->names, info->name);
        Mat_VarFree(info);
        if (!added)
            return OUT_OF_MEMORY(m->in->context);
    }
    if (!m->names.count)
        return FAIL(m->in->context, DATA, "%s has no variables: it is empty or damaged",
                    m->in->path);
    list_summary(&m->names, m->summary, sizeof m->summary);
    return GRAFT_OK;
}

/* Reads the one variable that has one of the NULL-ended names. */
static graft_status read_variable(matlab_file *m, const char *what, const char *const *names,
                                  matvar_t **variable)
{
    reader *in = m->in;
    const char *found = NULL;
    for (int32_t i = 0; i < m->names.count; i++)
        for (const char *const *name = names; *name; name++) {
            if (strcmp(list_at(&m->names, i), *name) != 0)
                continue;
            if (found)
                return FAIL(in->context, DATA,
                            "%s has both %s and %s, so it is unclear which holds the %s", in->path,
                            found, *name, what);
            found = *name;
        }
    if (!found)
        return FAIL(in->context, DATA, "%s has no variable of %s; its variables are %s", in->path,
                    what, m->summary);
    *variable = Mat_VarRead(m->file, found);
    return *variable
               ? GRAFT_OK
               : FAIL(in->context, DATA, "%s: cannot read %s: the file is damaged or cut short",
                      in->path, found);
}

static graft_status find_views(matlab_file *m)
{
    static const char *const usual[] = {"X", "x", "data", "Data", "fea", NULL};
    TRY(read_variable(m, "views (a cell or a matrix named X, data or fea)", usual,
                      &m->views_variable));
    size_t cells = matlab_cells(m->views_variable);
    if (cells > MOST_VIEWS)
        return FAIL(m->in->context, DATA, "%s has more than %d views", m->in->path, MOST_VIEWS);
    m->views = cells ? m->views_variable->data : &m->views_variable;
    m->view_count = cells ? (int32_t)cells : 1;
    for (int32_t v = 0; v < m->view_count; v++)
        if (!matlab_is_matrix(m->views[v]))
            return FAIL(m->in->context, DATA,
                        "%s: view %d of %s is not a matrix of real numbers, or is damaged",
                        m->in->path, v + 1, m->views_variable->name);
    return GRAFT_OK;
}

static bool is_vector(const matvar_t *v)
{
    return matlab_is_matrix(v) && v->class_type != MAT_C_SPARSE &&
           (v->dims[0] == 1 || v->dims[1] == 1);
}

/* Some files repeat the labels in a cell, once for each view. */
static bool repeats_vector(const matvar_t *cell)
{
    matvar_t **copies = cell->data;
    for (size_t c = 0; c < matlab_cells(cell); c++) {
        if (!is_vector(copies[c]))
            return false;
        size_t length = copies[c]->dims[0] * copies[c]->dims[1];
        if (length < 2 || length != copies[0]->dims[0] * copies[0]->dims[1])
            return false;
        for (size_t i = 0; i < length; i++)
            if (matlab_number(copies[c], i) != matlab_number(copies[0], i) &&
                !(isnan(matlab_number(copies[c], i)) && isnan(matlab_number(copies[0], i))))
                return false;
    }
    return matlab_cells(cell) > 0;
}

static graft_status find_labels(matlab_file *m)
{
    static const char *const usual[] = {"y",     "Y",      "gt",        "gnd",
                                        "label", "labels", "truelabel", NULL};
    const char *flagged = m->in->data->settings.given[SET_LABEL];
    const char *given[] = {flagged ? flagged : m->in->data->layout.label_column, NULL};
    const char *const *names = given[0] ? given : usual;
    TRY(read_variable(m, "labels (name it with --label)", names, &m->labels_variable));
    m->labels = m->labels_variable;
    if (repeats_vector(m->labels))
        m->labels = Mat_VarGetCell(m->labels, 0);
    m->label_count =
        is_vector(m->labels) ? m->labels->dims[0] * m->labels->dims[1] : matlab_cells(m->labels);
    if (!m->label_count)
        return FAIL(m->in->context, DATA,
                    "%s: %s is neither a vector of numbers nor a cell of strings, so it cannot be "
                    "the labels",
                    m->in->path, m->labels_variable->name);
    if (!given[0] || m->in->data->layout.label_column)
        return GRAFT_OK;
    m->in->data->layout.label_column = strdup(given[0]);
    return m->in->data->layout.label_column ? GRAFT_OK : OUT_OF_MEMORY(m->in->context);
}

/* The file's view that is the layout's v-th. */
static int32_t view_number(const matlab_file *m, int32_t v)
{
    const char *name = m->in->data->layout.views[v].name;
    return strncmp(name, "view", 4)
               ? v
               : (int32_t)LEAST(strtoul(name + 4, NULL, 10), MOST_VIEWS + 1U) - 1;
}

static bool shares_side(const matlab_file *m, bool samples_in_columns)
{
    size_t samples = m->labels ? m->label_count : m->views[0]->dims[samples_in_columns];
    for (int32_t v = 0; v < m->view_count; v++)
        if (m->views[v]->dims[samples_in_columns] != samples)
            return false;
    return true;
}

static bool fits_layout(const matlab_file *m, bool samples_in_columns)
{
    const layout *needed = &m->in->data->layout;
    for (int32_t v = 0; v < needed->view_count; v++) {
        int32_t number = view_number(m, v);
        if (needed->views[v].is_text || number < 0 || number >= m->view_count ||
            m->views[number]->dims[!samples_in_columns] != (size_t)needed->views[v].width)
            return false;
    }
    return true;
}

static const char *describe_shapes(const matlab_file *m, char *text, size_t size)
{
    size_t used = snprintf(text, size, "views of");
    for (int32_t v = 0; v < m->view_count && used < size; v++)
        used += snprintf(text + used, size - used, "%s %zu × %zu", v ? "," : "",
                         m->views[v]->dims[0], m->views[v]->dims[1]);
    if (m->labels && used < size)
        snprintf(text + used, size - used, " and %zu labels", m->label_count);
    return text;
}

/* Samples lie along the side that all the views and the labels share. */
static graft_status find_orientation(matlab_file *m)
{
    reader *in = m->in;
    const settings *given = &in->data->settings;
    char shapes[400];
    describe_shapes(m, shapes, sizeof shapes);
    bool in_rows = shares_side(m, false) && !setting_is(given, SET_TRANSPOSE, "true");
    bool in_columns = shares_side(m, true) && !setting_is(given, SET_TRANSPOSE, "false");
    if (!in_rows && !in_columns)
        return FAIL(in->context, DATA, "%s has %s, which do not agree on the number of samples%s",
                    in->path, shapes,
                    given->given[SET_TRANSPOSE] ? " along the side that --transpose names" : "");
    in_rows = in_rows && fits_layout(m, false);
    in_columns = in_columns && fits_layout(m, true);
    if (!in_rows && !in_columns)
        return wrong_views(in, shapes);
    if (in_rows && in_columns)
        return FAIL(in->context, DATA,
                    "%s has %s, so either side could be the samples: pass --transpose if they are "
                    "in columns, or --transpose=false if in rows",
                    in->path, shapes);
    m->samples_in_columns = in_columns;
    return GRAFT_OK;
}

static graft_status settle_layout(matlab_file *m)
{
    reader *in = m->in;
    if (in->data->layout.view_count)
        return dataset_settle(in);
    TRY(refuse_table_flags(in, "a MATLAB file"));
    for (int32_t v = 0; v < m->view_count; v++) {
        char name[24];
        snprintf(name, sizeof name, "view%d", v + 1);
        TRY(layout_add_view(in->context, &in->data->layout, name, false,
                            (int32_t)m->views[v]->dims[!m->samples_in_columns]));
    }
    return dataset_settle(in);
}

static graft_status spell_label(const matlab_file *m, size_t sample, char text[LABEL_SIZE])
{
    const matvar_t *cell = matlab_cells(m->labels) ? Mat_VarGetCell(m->labels, (int)sample) : NULL;
    bool is_scalar = cell && is_vector(cell) && cell->dims[0] == cell->dims[1];
    if (matlab_cells(m->labels) && !is_scalar)
        return matlab_string(cell, text, LABEL_SIZE)
                   ? GRAFT_OK
                   : FAIL(m->in->context, DATA, "the label is neither a number nor a string");
    double number = is_scalar ? matlab_number(cell, 0) : matlab_number(m->labels, sample);
    text[0] = '\0';
    if (!isnan(number))
        snprintf(text, LABEL_SIZE, "%.15g", number + 0.0); // −0 + 0 is 0
    return GRAFT_OK;
}

static graft_status read_sample(const matlab_file *m, const matlab_samples *views, size_t sample)
{
    reader *in = m->in;
    char label[LABEL_SIZE] = "";
    for (int32_t v = 0; v < in->data->layout.view_count; v++) {
        const view_layout *view = &in->data->layout.views[v];
        for (int64_t i = views[v].starts[sample]; i < views[v].starts[sample + 1]; i++) {
            double value = views[v].values[i];
            if (fabs(value) > FLT_MAX)
                return FAIL(in->context, DATA, "feature %d of %s is %g: correct it, or make it NaN",
                            views[v].features[i] + 1, view->name, value);
            if (!view_add_number(&in->data->views[v], views[v].features[i],
                                 isnan(value) ? NAN : (float)value))
                return OUT_OF_MEMORY(in->context);
        }
    }
    if (m->labels)
        TRY(spell_label(m, sample, label));
    return dataset_end_row(in, (row_names){.label = label});
}

static graft_status read_samples(matlab_file *m)
{
    reader *in = m->in;
    matlab_samples *views = ON_HOST(&m->memory, matlab_samples, in->data->layout.view_count);
    for (int32_t v = 0; views && v < in->data->layout.view_count; v++)
        views[v] = matlab_by_sample(&m->memory, m->views[view_number(m, v)], m->samples_in_columns);
    if (!views || m->memory.failed)
        return OUT_OF_MEMORY(in->context);
    for (size_t sample = 0; sample < m->views[0]->dims[m->samples_in_columns]; sample++) {
        graft_status status = read_sample(m, views, sample);
        if (status != GRAFT_OK) {
            set_message(in->context, "%s, sample %zu: %s", in->path, sample + 1,
                        graft_message(in->context));
            return status;
        }
    }
    return GRAFT_OK;
}

static graft_status read_file(matlab_file *m)
{
    reader *in = m->in;
    if (access(in->path, R_OK) != 0)
        return FAIL(in->context, FILE, "cannot read %s: %s", in->path, strerror(errno));
    m->file = Mat_Open(in->path, MAT_ACC_RDONLY);
    if (!m->file)
        return FAIL(in->context, DATA, "%s is not a MATLAB file, or is damaged", in->path);
    if (Mat_GetVersion(m->file) == MAT_FT_MAT5 && is_cut_short(in->path))
        return FAIL(in->context, DATA, "%s is damaged: it is cut short; copy or save it again",
                    in->path);
    TRY(list_variables(m));
    TRY(find_views(m));
    if (in->role != GRAFT_ROWS_UNLABELLED)
        TRY(find_labels(m));
    TRY(find_orientation(m));
    TRY(settle_layout(m));
    return read_samples(m);
}

graft_status read_matlab(reader *in)
{
    matlab_file m = {.in = in};
    in->data->has_matlab_file = true;
    hdf5_printer printer = hdf5_silence(); // MATLAB 7.3 files are HDF5
    graft_status status = read_file(&m);
    Mat_VarFree(m.views_variable);
    Mat_VarFree(m.labels_variable);
    if (m.file)
        Mat_Close(m.file);
    hdf5_restore(printer);
    list_free(&m.names);
    arena_free(&m.memory);
    return status;
}
