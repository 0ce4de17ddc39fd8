#include <string.h>

#include "host/cli/cli.h"

static void write_csv(const invocation *call, FILE *to, int width)
{
    fputs("id", to);
    for (int j = 1; j <= width; j++)
        fprintf(to, ",e%d", j);
    end_csv_line(to, call, -1);
    for (int64_t row = 0; row < graft_data_rows(call->data); row++) {
        write_cell(to, graft_data_id(call->data, row));
        for (int j = 0; j < width; j++)
            fprintf(to, ",%.9g", call->results[row * width + j]);
        end_csv_line(to, call, row);
    }
}

/* Version 1.0, whose values start at a multiple of 64 bytes. */
static void write_npy(const invocation *call, FILE *to, int width)
{
    enum { HEADER_SIZE = 128 - 10 };
    char header[HEADER_SIZE];
    long long rows = graft_data_rows(call->data);
    snprintf(header, sizeof header,
             "{'descr': '%cf4', 'fortran_order': False, 'shape': (%lld, %d), }",
             __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', rows, width);
    fprintf(to, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, HEADER_SIZE, 0, HEADER_SIZE - 1, header);
    fwrite(call->results, width * sizeof *call->results, rows, to);
}

static graft_status run(invocation *call)
{
    const char *layer = call->values[FLAG_LAYER] ? call->values[FLAG_LAYER] : "joint",
               *path = call->values[FLAG_OUTPUT];
    output_format format;
    int width;
    TRY(choose_output_format(call, path, 1 << AS_CSV | 1 << AS_NPY | 1 << AS_HDF5, &format));
    if (format == AS_HDF5 && is_standard_output(path))
        return refuse(call, GRAFT_ERROR_USAGE, "HDF5 needs a file: pass -o FILE.h5");
    if (format != AS_CSV && call->keeps_columns)
        return refuse(call, GRAFT_ERROR_USAGE, "--keep needs CSV output: pass -o FILE.csv");
    TRY(load_model_and_data(call, GRAFT_ROWS_UNLABELLED));
    TRY(graft_embedding_width(call->context, call->model, layer, &width));
    TRY(allocate_results(call, width));
    TRY(graft_embed(call->context, call->model, call->data, layer, call->results));
    if (format == AS_HDF5)
        return graft_embedding_save(call->context, call->data, call->results, width, path);

    FILE *to;
    TRY(open_results(call, path, &to));
    (format == AS_CSV ? write_csv : write_npy)(call, to, width);
    return close_results(call);
}

static bool takes(const graft_setting *setting)
{
    return takes_model_settings(setting) && strcmp(setting->name, "labels") != 0;
}

const command embed_command = {
    .name = "embed",
    .usage = "MODEL DATA... [-o FILE] [--layer joint|VIEW]",
    .summary = "Write each row's learned code as CSV, a NumPy array or HDF5",
    .examples = "  graft embed model.h5 tickets.csv -o codes.csv\n"
                "  graft embed model.h5 cells.h5ad -o codes.npy\n"
                "  graft embed model.h5 views.mat --layer view2 -o codes.h5\n",
    .flags = 1 << FLAG_OUTPUT | 1 << FLAG_OUTPUT_FORMAT | 1 << FLAG_VIEW | 1 << FLAG_LAYER |
             1 << FLAG_QUIET,
    .takes = takes,
    .fewest_operands = 2,
    .run = run,
};
