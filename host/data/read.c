/* Choosing the reader for a path. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "host/data/dataset.h"

static graft_status read_any(reader *in)
{
    struct stat file;
    if (stat(in->path, &file) != 0)
        return FAIL(in->context, FILE, "cannot read %s: %s", in->path, strerror(errno));
    if (S_ISDIR(file.st_mode))
        return read_folder(in);
    const char *ending = strrchr(in->path, '.');
    if (ending && (!strcasecmp(ending, ".csv") || !strcasecmp(ending, ".tsv")))
        return read_table(in);
    if (ending && !strcasecmp(ending, ".mat"))
        return read_matlab(in);
    return FAIL(in->context, DATA,
                "%s: graft reads a folder of documents, or a file ending in .csv, .tsv or .mat",
                in->path);
}

graft_status graft_data_read(graft_context *context, graft_data *data, const char *path,
                             graft_role role)
{
    reader in = {.context = context, .data = data, .path = path, .role = role};
    int32_t before = data->rows;
    if (data->is_split)
        return FAIL(context, USAGE, "cannot add %s: the data is split already", path);
    double began = clock_seconds();
    TRY(read_any(&in));
    add_time(context, GRAFT_TIME_READING, began);
    if (data->rows == before)
        return FAIL(context, DATA, "%s has no rows", path);
    if (in.invalid_documents)
        warning(context,
                "%s: %" PRId64 " of its texts have bytes that are not UTF-8, which separate words; "
                "save them as UTF-8 to keep those letters",
                path, in.invalid_documents);
    if (in.incomplete_rows)
        note(context, "%s: %" PRId64 " of its rows lack a view, whose numbers are all empty or NaN",
             path, in.incomplete_rows);
    if (in.empty_cells)
        warning(context,
                "%s: %" PRId64 " of its numbers are empty or NaN, and are taken as their column's "
                "mean, or as 0 in a sparse view",
                path, in.empty_cells);
    return GRAFT_OK;
}
