#include "host/base/output.h"
#include "host/data/dataset.h"
#include "host/store/hdf5.h"

graft_status graft_embedding_save(graft_context *context, const graft_data *data,
                                  const float *embedding, int width, const char *path)
{
    graft_output *output;
    TRY(graft_output_open(context, path, &output));
    hdf5_file file = hdf5_create(output->temporary);
    hdf5_write_strings(&file, "id", &data->ids);
    hdf5_write_shaped(&file, "embedding", HDF5_FLOAT, 2, (hsize_t[]){data->rows, width}, embedding);
    hdf5_close(&file);
    graft_status status = file.failed ? hdf5_write_failure(context, &file, path)
                                      : graft_output_commit(context, output);
    graft_output_free(output);
    return status;
}
