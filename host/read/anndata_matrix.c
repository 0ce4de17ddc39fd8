#include <stdlib.h>
#include <string.h>

#include "host/read/anndata_file.h"

enum { VALUES_A_READ = 1 << 22 };

static bool sparse_shape(const anndata_file *from, const char *path, int64_t shape[2])
{
    hid_t attribute = H5Aopen_by_name(from->file.id, path, "shape", H5P_DEFAULT, H5P_DEFAULT),
          space = H5Aget_space(attribute);
    bool found = H5Sget_simple_extent_npoints(space) == 2 &&
                 H5Aread(attribute, H5T_NATIVE_INT64, shape) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return found && shape[0] >= 0 && shape[1] >= 0;
}

graft_status anndata_shape(anndata_file *from, const char *path, int64_t shape[2])
{
    if (dataset_shape(from, path, shape))
        return check_declared(from->in, (double)shape[0] * (double)shape[1], from->bytes);
    if (H5Aexists_by_name(from->file.id, path, "column-order", H5P_DEFAULT) > 0)
        return FAIL(from->in->context, DATA,
                    "%s: %s is a data frame: store its .to_numpy() instead", from->in->path, path);
    return sparse_shape(from, path, shape) ? GRAFT_OK : anndata_failure(from, path);
}

/* Rows [first, first + count) of a dataset with that many columns. */
static bool read_rows(const anndata_file *from, const char *path, hid_t type, int64_t first,
                      int64_t count, int64_t columns, void *values)
{
    hid_t dataset = H5Dopen2(from->file.id, path, H5P_DEFAULT), space = H5Dget_space(dataset),
          memory = H5Screate_simple(H5Sget_simple_extent_ndims(space), (hsize_t[]){count, columns},
                                    NULL);
    bool read = H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){first, 0}, NULL,
                                    (hsize_t[]){count, columns}, NULL) >= 0 &&
                H5Dread(dataset, type, memory, space, H5P_DEFAULT, values) >= 0;
    H5Sclose(memory);
    H5Sclose(space);
    H5Dclose(dataset);
    return read;
}

static graft_status read_dense(anndata_file *from, arena *memory, const char *path,
                               const int64_t shape[2], raw_view *values)
{
    int64_t width = shape[1], most = LEAST(GREATEST(VALUES_A_READ / width, 1), shape[0]);
    float *rows = ON_HOST(memory, float, most *width);
    bool added = rows;
    for (int64_t row = 0; added && row < shape[0]; row++) {
        if (row % most == 0 &&
            !read_rows(from, path, H5T_NATIVE_FLOAT, row, LEAST(most, shape[0] - row), width, rows))
            return anndata_failure(from, path);
        for (int32_t j = 0; added && j < width; j++)
            added = view_add_number(values, j, rows[row % most * width + j]);
        added = added && view_end_row(values, (int32_t)row);
    }
    return added ? GRAFT_OK : OUT_OF_MEMORY(from->in->context);
}

/* `starts` is [lines + 1], where a line is a row, or in CSC a column, of `length` places. */
static graft_status read_lines_of(anndata_file *from, arena *memory, const char *path,
                                  const int64_t *starts, int64_t lines, int64_t length,
                                  raw_view *values)
{
    element_path indices_path = path_in(path, "indices"), data_path = path_in(path, "data");
    int64_t total = starts[lines], shape[2];
    bool sound = starts[0] == 0 && dataset_shape(from, indices_path.text, shape) &&
                 dataset_shape(from, data_path.text, shape);
    for (int64_t i = 0; i < lines; i++)
        sound = sound && starts[i] <= starts[i + 1];
    if (!sound)
        return anndata_failure(from, path);
    TRY(check_declared(from->in, (double)total, from->bytes));
    int32_t *indices = ON_HOST(memory, int32_t, LEAST(total, VALUES_A_READ));
    float *numbers = ON_HOST(memory, float, LEAST(total, VALUES_A_READ));
    bool added = !memory->failed;
    for (int64_t i = 0, e = 0; added && i < lines; i++) {
        for (; added && e < starts[i + 1]; e++) {
            int64_t at = e % VALUES_A_READ, count = LEAST(total - e, VALUES_A_READ);
            if (!at && !read_rows(from, data_path.text, H5T_NATIVE_FLOAT, e, count, 1, numbers))
                return anndata_failure(from, data_path.text);
            if ((!at &&
                 !read_rows(from, indices_path.text, H5T_NATIVE_INT32, e, count, 1, indices)) ||
                indices[at] < 0 || indices[at] >= length)
                return anndata_failure(from, indices_path.text);
            added = view_add_number(values, indices[at], numbers[at]);
        }
        added = added && view_end_row(values, (int32_t)i);
    }
    return added ? GRAFT_OK : OUT_OF_MEMORY(from->in->context);
}

static graft_status read_sparse(anndata_file *from, arena *memory, const char *path,
                                const int64_t shape[2], raw_view *values)
{
    string_list encoding = {0};
    bool named = attribute_strings(from, path, "encoding-type", &encoding) && encoding.count == 1;
    bool by_column = named && !strcmp(list_at(&encoding, 0), "csc_matrix"),
         by_row = named && !strcmp(list_at(&encoding, 0), "csr_matrix");
    list_free(&encoding);
    int64_t *starts, count, lines = shape[by_column];
    graft_status status = anndata_integers(from, path_in(path, "indptr").text, &starts, &count);
    if (status == GRAFT_OK)
        status = (by_row || by_column) && count == lines + 1
                     ? read_lines_of(from, memory, path, starts, lines, shape[by_row], values)
                     : anndata_failure(from, path);
    free(starts);
    TRY(status);
    return by_row || view_transpose(values, (int32_t)lines, (int32_t)shape[0])
               ? GRAFT_OK
               : OUT_OF_MEMORY(from->in->context);
}

graft_status anndata_matrix(anndata_file *from, const char *path, raw_view *values)
{
    arena memory = {0};
    int64_t shape[2];
    bool is_dense = dataset_shape(from, path, shape);
    TRY(anndata_shape(from, path, shape));
    graft_status status = (is_dense ? read_dense : read_sparse)(from, &memory, path, shape, values);
    arena_free(&memory);
    return status;
}
