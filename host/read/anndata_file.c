#include "host/read/anndata_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

element_path path_in(const char *group, const char *name)
{
    element_path path;
    snprintf(path.text, sizeof path.text, "%.1000s%s%.1000s", group, *group && *name ? "/" : "",
             name);
    return path;
}

graft_status anndata_open(reader *in, anndata_file *opened)
{
    struct stat file;
    *opened = (anndata_file){.in = in, .file = hdf5_open(in->path)};
    if (access(in->path, R_OK) != 0 || stat(in->path, &file) != 0)
        return FAIL(in->context, FILE, "cannot read %s: %s", in->path, strerror(errno));
    opened->bytes = (double)file.st_size;
    if (opened->file.failed || !anndata_has(opened, "obs"))
        return FAIL(in->context, DATA,
                    "%s is not %s, or is packed or cut short: unpack, copy or write it again",
                    in->path, in->kind);
    return GRAFT_OK;
}

bool anndata_has(const anndata_file *from, const char *path)
{
    return H5Oexists_by_name(from->file.id, path, H5P_DEFAULT) > 0;
}

graft_status anndata_failure(anndata_file *from, const char *path)
{
    hid_t dataset = H5Dopen2(from->file.id, path, H5P_DEFAULT),
          creation = H5Dget_create_plist(dataset);
    bool lacks_filter = H5Pall_filters_avail(creation) == 0;
    H5Pclose(creation);
    H5Dclose(dataset);
    if (lacks_filter)
        return FAIL(from->in->context, DATA,
                    "%s: %s has a compression that HDF5 lacks here, such as lzf: write the file "
                    "with compression=\"gzip\"",
                    from->in->path, path);
    return FAIL(from->in->context, DATA,
                "%s: cannot read %s, which is damaged, of an unusual type, or from before anndata "
                "0.7: read and write the file with anndata",
                from->in->path, path);
}

bool dataset_shape(const anndata_file *from, const char *path, int64_t shape[2])
{
    hid_t dataset = H5Dopen2(from->file.id, path, H5P_DEFAULT), space = H5Dget_space(dataset);
    hsize_t sides[2] = {0, 1};
    int rank = H5Sget_simple_extent_ndims(space);
    bool found = (rank == 1 || rank == 2) && H5Sget_simple_extent_dims(space, sides, NULL) >= 0;
    H5Sclose(space);
    H5Dclose(dataset);
    for (int side = 0; side < 2; side++)
        shape[side] = (int64_t)LEAST(sides[side], (hsize_t)INT64_MAX);
    return found;
}

/* A dataset or an attribute. */
typedef struct {
    hid_t id;
    bool is_attribute;
} holder;

static bool read_all(holder from, hid_t type, void *values)
{
    return (from.is_attribute ? H5Aread(from.id, type, values)
                              : H5Dread(from.id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values)) >= 0;
}

static bool read_strings(holder from, hid_t type, int64_t count, string_list *strings)
{
    bool varies = H5Tis_variable_str(type) > 0;
    size_t width = varies ? sizeof(char *) : H5Tget_size(type);
    void *items = calloc(count + 1, width);
    bool read = items && (!count || read_all(from, type, items));
    for (int64_t i = 0; items && i < count; i++) {
        char *text = varies ? ((char **)items)[i] : (char *)items + i * width;
        read = read && list_add(strings, text,
                                !text    ? 0
                                : varies ? strlen(text)
                                         : strnlen(text, width));
        if (varies)
            H5free_memory(text);
    }
    free(items);
    return read;
}

bool attribute_strings(const anndata_file *from, const char *path, const char *name,
                       string_list *strings)
{
    hid_t attribute = H5Aopen_by_name(from->file.id, path, name, H5P_DEFAULT, H5P_DEFAULT),
          type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    int64_t count = H5Sget_simple_extent_npoints(space);
    bool read = H5Tget_class(type) != H5T_STRING || count <= 0 || (double)count > from->bytes ||
                read_strings((holder){attribute, true}, type, count, strings);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return read;
}

static herr_t add_name(hid_t group, const char *name, const H5L_info_t *link, void *names)
{
    return list_add_string(names, name) ? 0 : -1;
}

graft_status anndata_members(anndata_file *from, const char *group, const char *order,
                             string_list *names)
{
    if (order && H5Aexists_by_name(from->file.id, group, order, H5P_DEFAULT) > 0)
        return attribute_strings(from, group, order, names) ? GRAFT_OK
                                                            : anndata_failure(from, group);
    if (!anndata_has(from, group))
        return GRAFT_OK;
    return H5Literate_by_name(from->file.id, group, H5_INDEX_NAME, H5_ITER_INC, NULL, add_name,
                              names, H5P_DEFAULT) >= 0
               ? GRAFT_OK
               : anndata_failure(from, group);
}

static graft_status count_items(anndata_file *from, const char *path, int64_t *count)
{
    int64_t shape[2];
    *count = 0;
    if (!dataset_shape(from, path, shape) || shape[1] != 1)
        return anndata_failure(from, path);
    *count = shape[0];
    return check_declared(from->in, (double)shape[0], from->bytes);
}

graft_status anndata_integers(anndata_file *from, const char *path, int64_t **values,
                              int64_t *count)
{
    *values = NULL;
    TRY(count_items(from, path, count));
    *values = calloc(*count + 1, sizeof **values);
    if (!*values)
        return OUT_OF_MEMORY(from->in->context);
    hid_t dataset = H5Dopen2(from->file.id, path, H5P_DEFAULT);
    bool read = !*count || read_all((holder){dataset, false}, H5T_NATIVE_INT64, *values);
    H5Dclose(dataset);
    return read ? GRAFT_OK : anndata_failure(from, path);
}

/* h5py stores a boolean as an enum. */
static bool spell_numbers(holder from, hid_t type, int64_t count, string_list *cells)
{
    H5T_class_t kind = H5Tget_class(type);
    union {
        double real;
        int64_t whole;
    } *items = calloc(count + 1, sizeof *items);
    bool read =
        items &&
        (!count || read_all(from, kind == H5T_FLOAT ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64, items));
    for (int64_t i = 0; read && i < count; i++) {
        char text[NUMBER_SIZE];
        if (kind == H5T_FLOAT)
            spell_number(items[i].real, H5Tget_size(type) < sizeof(double) ? 7 : 15, text);
        else if (kind == H5T_ENUM)
            snprintf(text, sizeof text, "%s", items[i].whole ? "True" : "False");
        else
            snprintf(text, sizeof text, "%" PRId64, items[i].whole);
        read = list_add_string(cells, text);
    }
    free(items);
    return read;
}

static graft_status read_cells(anndata_file *from, const char *path, string_list *cells)
{
    int64_t count;
    TRY(count_items(from, path, &count));
    hid_t dataset = H5Dopen2(from->file.id, path, H5P_DEFAULT), type = H5Dget_type(dataset);
    bool read = (H5Tget_class(type) == H5T_STRING ? read_strings : spell_numbers)(
        (holder){dataset, false}, type, count, cells);
    H5Tclose(type);
    H5Dclose(dataset);
    return read ? GRAFT_OK : anndata_failure(from, path);
}

static graft_status read_array(anndata_file *from, const char *path, string_list *cells);

/* Each of `keys` is a place in `values`, or with `is_mask` says that its own is missing. */
static graft_status look_up(anndata_file *from, const char *keys, const char *values, bool is_mask,
                            string_list *cells)
{
    string_list found = {0};
    int64_t *numbers, count;
    graft_status status = anndata_integers(from, keys, &numbers, &count);
    if (status == GRAFT_OK)
        status = (is_mask ? read_cells : read_array)(from, values, &found);
    for (int64_t i = 0; status == GRAFT_OK && i < count; i++) {
        int64_t place = !is_mask ? numbers[i] : numbers[i] ? -1 : i;
        if (place >= found.count)
            status = anndata_failure(from, keys);
        else if (!list_add_string(cells, place < 0 ? "" : list_at(&found, (int32_t)place)))
            status = OUT_OF_MEMORY(from->in->context);
    }
    free(numbers);
    list_free(&found);
    return status;
}

static graft_status read_array(anndata_file *from, const char *path, string_list *cells)
{
    element_path mask = path_in(path, "mask");
    return anndata_has(from, mask.text)
               ? look_up(from, mask.text, path_in(path, "values").text, true, cells)
               : read_cells(from, path, cells);
}

graft_status anndata_column(anndata_file *from, const char *frame, const char *name,
                            string_list *cells)
{
    element_path path = path_in(frame, name), codes = path_in(path.text, "codes"),
                 older = path_in(path_in(frame, "__categories").text, name); // anndata 0.7
    if (anndata_has(from, codes.text))
        return look_up(from, codes.text, path_in(path.text, "categories").text, false, cells);
    return anndata_has(from, older.text) ? look_up(from, path.text, older.text, false, cells)
                                         : read_array(from, path.text, cells);
}

graft_status anndata_index(anndata_file *from, const char *frame, string_list *cells)
{
    string_list name = {0};
    graft_status status = attribute_strings(from, frame, "_index", &name) && name.count == 1
                              ? anndata_column(from, frame, list_at(&name, 0), cells)
                              : anndata_failure(from, frame);
    list_free(&name);
    return status;
}
