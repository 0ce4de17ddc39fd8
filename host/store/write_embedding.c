/* An embedding's rows go to the file as they come. Its ids wait, as the longest sets their width.
 */
#include <stdlib.h>

#include "host/base/mapped_list.h"
#include "host/base/output.h"
#include "host/data/dataset.h"
#include "host/store/hdf5.h"

enum { MOST_ID_BYTES = 1 << 20 }; // in memory

struct graft_embedding_file {
    graft_output *output;
    hdf5_file file;
    bool is_open;
    int width;
    string_list ids;
};

static graft_status status_of(graft_context *context, const graft_embedding_file *to)
{
    return to->file.failed ? hdf5_write_failure(context, &to->file, to->output->path) : GRAFT_OK;
}

graft_status graft_embedding_open(graft_context *context, const char *path, int width,
                                  graft_embedding_file **file)
{
    graft_embedding_file *to = calloc(1, sizeof *to);
    graft_status status =
        to ? graft_output_open(context, path, &to->output) : OUT_OF_MEMORY(context);
    if (to && status == GRAFT_OK) {
        to->file = hdf5_create(to->output->temporary);
        to->is_open = true;
        to->width = width;
        status = status_of(context, to);
    }
    if (status != GRAFT_OK)
        graft_embedding_free(to);
    *file = status == GRAFT_OK ? to : NULL;
    return status;
}

graft_status graft_embedding_append(graft_context *context, graft_embedding_file *file,
                                    const graft_data *data, const float *embedding)
{
    for (int32_t row = 0; row < data->rows; row++)
        if (!list_add_string(&file->ids, graft_data_id(data, row))) {
            TRY(scratch_status(context, list_disk_error(&file->ids)));
            return OUT_OF_MEMORY(context);
        }
    if (list_bytes(&file->ids) + 8L * file->ids.count > MOST_ID_BYTES)
        TRY(list_evict(context, &file->ids));
    hdf5_append(&file->file, "embedding", data->rows, file->width, embedding);
    return status_of(context, file);
}

graft_status graft_embedding_commit(graft_context *context, graft_embedding_file *file)
{
    hdf5_append(&file->file, "embedding", 0, file->width, NULL);
    hdf5_write_strings(&file->file, "id", &file->ids);
    hdf5_close(&file->file);
    file->is_open = false;
    TRY(status_of(context, file));
    return graft_output_commit(context, file->output);
}

void graft_embedding_free(graft_embedding_file *file)
{
    if (!file)
        return;
    if (file->is_open)
        hdf5_close(&file->file);
    graft_output_free(file->output);
    list_free(&file->ids);
    free(file);
}

graft_status graft_embedding_save(graft_context *context, const graft_data *data,
                                  const float *embedding, int width, const char *path)
{
    graft_embedding_file *file;
    TRY(graft_embedding_open(context, path, width, &file));
    graft_status status = graft_embedding_append(context, file, data, embedding);
    if (status == GRAFT_OK)
        status = graft_embedding_commit(context, file);
    graft_embedding_free(file);
    return status;
}
