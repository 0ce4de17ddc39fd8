/* AnnData, whose matrices are views, and MuData, whose modalities are. Both name rows in `obs`. */
#include <stdlib.h>
#include <string.h>

#include "host/read/anndata_file.h"
#include "host/read/blocks.h"
#include "host/read/row_names.h"

/* The modalities are the blocks, in order. */
typedef struct {
    reader *in;
    anndata_file from;
    block_set set;
    string_list modalities, matrices; // [blocks] the second has paths
    string_list own_columns;          // of the top obs
    header head;                      // the index, those, and the modalities' columns
    naming names;
    string_list index, scratch;
} anndata_reader;

static element_path modality_path(const anndata_reader *a, int32_t b, const char *name)
{
    return path_in(path_in("mod", list_at(&a->modalities, b)).text, name);
}

static graft_status no_such_matrix(anndata_reader *a, const char *root, const char *name)
{
    char summary[400];
    a->scratch.count = 0;
    if (anndata_has(&a->from, path_in(root, "X").text) && !list_add_string(&a->scratch, "X"))
        return OUT_OF_MEMORY(a->in->context);
    TRY(anndata_members(&a->from, path_in(root, "layers").text, NULL, &a->scratch));
    TRY(anndata_members(&a->from, path_in(root, "obsm").text, NULL, &a->scratch));
    return FAIL(a->in->context, DATA,
                "%s has no matrix '%s'%s%s: choose with --matrix%s; the matrices are %s",
                a->in->path, name, *root ? " in " : "", root, *root ? " MODALITY:NAME" : "",
                list_summary(&a->scratch, summary, sizeof summary));
}

/* Makes each of its names unique, as a table's header does. */
static graft_status name_features(anndata_reader *a, const char *frame, view_layout *view)
{
    header head = {.in = a->in};
    a->scratch.count = 0;
    graft_status status = anndata_index(&a->from, frame, &a->scratch);
    if (status == GRAFT_OK)
        status = a->scratch.count == view->width ? header_add_all(&head, &a->scratch)
                                                 : anndata_failure(&a->from, frame);
    view->columns = head.names;
    head.names = (string_list){0};
    header_free(&head);
    return status;
}

/* `name` is X, raw, a layer or one of obsm. */
static graft_status add_block(anndata_reader *a, const char *root, const char *name,
                              const char *view_name)
{
    static const struct {
        const char *only_for, *group, *features;
    } places[] = {
        {"X", "", "var"}, {NULL, "layers", "var"}, {NULL, "obsm", NULL}, {"raw", "raw", "raw/var"}};
    for (int32_t i = 0; *name && i < LENGTH(places); i++) {
        element_path path =
            path_in(path_in(root, places[i].group).text, places[i].only_for ? "X" : name);
        int64_t shape[2];
        if ((places[i].only_for && strcmp(name, places[i].only_for) != 0) ||
            !anndata_has(&a->from, path.text))
            continue;
        TRY(anndata_shape(&a->from, path.text, shape));
        TRY(blocks_add(a->in, &a->set, view_name, false, shape[1]));
        if (!list_add_string(&a->matrices, path.text))
            return OUT_OF_MEMORY(a->in->context);
        return places[i].features ? name_features(a, path_in(root, places[i].features).text,
                                                  &a->set.shapes.views[a->matrices.count - 1])
                                  : GRAFT_OK;
    }
    return no_such_matrix(a, root, name);
}

/* --matrix has NAME for every modality, or MODALITY:NAME for one. */
static void choose_matrix(const char *given, const char *modality, char chosen[LONGEST_NAME])
{
    size_t length = strlen(modality);
    bool is_own = false;
    snprintf(chosen, LONGEST_NAME, "X");
    for (char item[LONGEST_NAME]; !is_own && next_item(&given, ",", item, sizeof item);) {
        is_own = !strncmp(item, modality, length) && item[length] == ':';
        if (is_own || !strchr(item, ':'))
            snprintf(chosen, LONGEST_NAME, "%s", is_own ? item + length + 1 : item);
    }
}

static graft_status add_blocks(anndata_reader *a)
{
    const char *given = use_setting(a->in, SET_MATRIX);
    char name[LONGEST_NAME], summary[400];
    TRY(anndata_members(&a->from, "mod", "mod-order", &a->modalities));
    for (int32_t b = 0; b < a->modalities.count; b++) {
        choose_matrix(given, list_at(&a->modalities, b), name);
        TRY(add_block(a, modality_path(a, b, "").text, name, list_at(&a->modalities, b)));
    }
    a->set.only_by_name = a->modalities.count && a->in->data->layout.view_count &&
                          a->in->data->layout.views[0].columns.count;
    for (given = given ? given : "X"; next_item(&given, ",", name, sizeof name);) {
        char *colon = strchr(name, ':');
        if (!a->modalities.count)
            TRY(add_block(a, "", name, name));
        if (!a->modalities.count || !colon || a->in->data->for_model)
            continue;
        *colon = '\0';
        if (layout_find(&a->set.shapes, name) < 0)
            return FAIL(a->in->context, DATA, "--matrix: %s has no modality '%s', but %s",
                        a->in->path, name, list_summary(&a->modalities, summary, sizeof summary));
    }
    return GRAFT_OK;
}

/* obsmap has each row's place in the modality, from 1, or 0. */
static graft_status map_rows(anndata_reader *a, int32_t b, int64_t own_rows)
{
    element_path path = path_in("obsmap", list_at(&a->modalities, b));
    int64_t *places, count;
    int32_t *row_of = a->set.blocks[b].row_of = calloc(a->set.rows + 1L, sizeof *row_of);
    if (!row_of)
        return OUT_OF_MEMORY(a->in->context);
    graft_status status = anndata_integers(&a->from, path.text, &places, &count);
    for (int32_t row = 0; status == GRAFT_OK && row < a->set.rows; row++)
        if (count != a->set.rows || places[row] < 0 || places[row] > own_rows)
            status = anndata_failure(&a->from, path.text);
        else
            row_of[row] = (int32_t)places[row] - 1;
    free(places);
    return status;
}

static graft_status read_block(anndata_reader *a, int32_t b)
{
    const char *path = list_at(&a->matrices, b);
    int64_t shape[2], rows = a->set.rows;
    TRY(anndata_shape(&a->from, path, shape));
    if (a->modalities.count) {
        a->scratch.count = 0;
        TRY(anndata_index(&a->from, modality_path(a, b, "obs").text, &a->scratch));
        TRY(map_rows(a, b, rows = a->scratch.count));
    }
    if (shape[0] != rows)
        return anndata_failure(&a->from, path);
    return a->set.blocks[b].is_used ? anndata_matrix(&a->from, path, &a->set.blocks[b].values)
                                    : GRAFT_OK;
}

/* A modality's column is "rna:type", and "type" merges that column of all that have it. */
static graft_status list_columns(anndata_reader *a)
{
    TRY(header_add(&a->head, "obs_names"));
    TRY(anndata_members(&a->from, "obs", "column-order", &a->own_columns));
    TRY(header_add_all(&a->head, &a->own_columns));
    for (int32_t b = 0; b < a->modalities.count; b++) {
        a->scratch.count = 0;
        TRY(anndata_members(&a->from, modality_path(a, b, "obs").text, "column-order",
                            &a->scratch));
        for (int32_t i = 0; i < 2 * a->scratch.count; i++) {
            char name[LONGEST_NAME];
            snprintf(name, sizeof name, "%s%s%s", i % 2 ? list_at(&a->modalities, b) : "",
                     i % 2 ? ":" : "", list_at(&a->scratch, i / 2));
            if (header_find(&a->head, name) == NO_COLUMN)
                TRY(header_add(&a->head, name));
        }
    }
    return GRAFT_OK;
}

/* Fills the cells that are empty so far from one modality, if it has the column. */
static graft_status merge_column(anndata_reader *a, int32_t b, const char *name, string_list *cells)
{
    element_path frame = modality_path(a, b, "obs");
    size_t length = list_length_at(&a->modalities, b);
    if (!strncmp(name, list_at(&a->modalities, b), length) && name[length] == ':')
        name += length + 1;
    if (!anndata_has(&a->from, path_in(frame.text, name).text))
        return GRAFT_OK;
    string_list merged = {0};
    a->scratch.count = 0;
    graft_status status = anndata_column(&a->from, frame.text, name, &a->scratch);
    for (int32_t row = 0; status == GRAFT_OK && row < a->set.rows; row++) {
        int32_t own = a->set.blocks[b].row_of[row];
        const char *earlier = cells->count ? list_at(cells, row) : "",
                   *cell = own != ABSENT && own < a->scratch.count ? list_at(&a->scratch, own) : "";
        if (*earlier && *cell && strcmp(earlier, cell) != 0)
            status =
                FAIL(a->in->context, DATA,
                     "%s: the modalities disagree on the '%s' of %s, '%s' or '%s': choose one, "
                     "as in %s:%s",
                     a->in->path, name, list_at(&a->index, row), earlier, cell,
                     list_at(&a->modalities, b), name);
        else if (!list_add_string(&merged, *earlier ? earlier : cell))
            status = OUT_OF_MEMORY(a->in->context);
    }
    list_free(cells);
    *cells = merged;
    return status;
}

static graft_status read_column(anndata_reader *a, int32_t column, string_list *cells)
{
    if (column == NO_COLUMN)
        return GRAFT_OK;
    if (column == 0)
        return list_add_all(cells, &a->index) ? GRAFT_OK : OUT_OF_MEMORY(a->in->context);
    if (column <= a->own_columns.count)
        TRY(anndata_column(&a->from, "obs", list_at(&a->own_columns, column - 1), cells));
    for (int32_t b = 0; column > a->own_columns.count && b < a->modalities.count; b++)
        TRY(merge_column(a, b, list_at(&a->head.names, column), cells));
    return cells->count == a->set.rows
               ? GRAFT_OK
               : anndata_failure(&a->from, path_in("obs", list_at(&a->head.names, column)).text);
}

static graft_status keep_columns(anndata_reader *a)
{
    int32_t count = a->names.kept.count;
    string_list *columns = calloc(count + 1L, sizeof *columns);
    if (!columns)
        return OUT_OF_MEMORY(a->in->context);
    graft_status status = GRAFT_OK;
    for (int32_t i = 0; status == GRAFT_OK && i < count; i++)
        status = read_column(a, a->names.kept.columns[i], &columns[i]);
    for (int32_t row = 0; status == GRAFT_OK && row < a->set.rows; row++)
        for (int32_t i = 0; i < count; i++)
            if (!keep_cell(&a->in->data->kept, list_at(&columns[i], row),
                           list_length_at(&columns[i], row)))
                status = OUT_OF_MEMORY(a->in->context);
    for (int32_t i = 0; i < count; i++)
        list_free(&columns[i]);
    free(columns);
    return status;
}

static graft_status read_blocks(anndata_reader *a)
{
    reader *in = a->in;
    TRY(anndata_open(in, &a->from));
    TRY(anndata_index(&a->from, "obs", &a->index));
    a->set.rows = a->index.count;
    if (!in->data->layout.view_count)
        TRY(refuse_table_flags(in));
    TRY(add_blocks(a));
    TRY(list_columns(a));
    TRY(find_naming(&a->head, 0, &a->names));
    if (a->names.label == NO_COLUMN && needs_labels(in))
        return FAIL(in->context, DATA,
                    "%s has no column of labels: name it with --label, or give --labels; the "
                    "columns of obs are %s",
                    in->path, a->head.summary);
    TRY(blocks_settle(in, &a->set));
    for (int32_t b = 0; b < a->matrices.count; b++)
        TRY(read_block(a, b));
    TRY(read_column(a, a->names.id == NO_COLUMN ? 0 : a->names.id, &a->set.ids));
    TRY(read_column(a, a->names.label, &a->set.labels));
    TRY(read_column(a, a->names.group, &a->set.groups));
    return keep_columns(a);
}

graft_status read_anndata(reader *in)
{
    anndata_reader a = {.in = in, .head.in = in};
    graft_status status = read_blocks(&a);
    hdf5_close(&a.from.file);
    if (status == GRAFT_OK)
        status = blocks_append(in, &a.set);
    blocks_free(&a.set);
    header_free(&a.head);
    free(a.names.kept.columns);
    string_list *lists[] = {&a.modalities, &a.matrices, &a.own_columns, &a.scratch, &a.index};
    for (size_t i = 0; i < sizeof lists / sizeof(string_list *); i++)
        list_free(lists[i]);
    return status;
}
