#include <stdlib.h>
#include <string.h>

#include "host/cli/cli.h"

typedef struct {
    const char *label;
    float probability;
} answer;

/* The row's given label first if it is kept, then the most probable. Uses the probabilities up. */
static answer take_answer(invocation *call, int64_t row, long rank)
{
    int classes = graft_model_classes(call->model), best = 0;
    float *probabilities = call->results + row * classes;
    for (int c = 1; c < classes; c++)
        best = probabilities[c] > probabilities[best] ? c : best;
    if (rank == 1 && call->classes && graft_data_label(call->data, row))
        best = call->classes[row];
    if (best < 0)
        return (answer){graft_data_label(call->data, row), 0};
    answer taken = {graft_model_class(call->model, best), probabilities[best]};
    probabilities[best] = -1;
    return taken;
}

static void write_csv(invocation *call, FILE *to, long top)
{
    fputs("id,label,probability", to);
    for (long rank = 2; rank <= top; rank++)
        fprintf(to, ",label_%ld,probability_%ld", rank, rank);
    end_csv_line(to, call->data, -1);
    for (int64_t row = 0; row < graft_data_rows(call->data); row++) {
        write_cell(to, graft_data_id(call->data, row));
        for (long rank = 1; rank <= top; rank++) {
            answer next = take_answer(call, row, rank);
            fputc(',', to);
            write_cell(to, next.label);
            fprintf(to, ",%.6g", next.probability);
        }
        end_csv_line(to, call->data, row);
    }
}

/* With the keys of the CSV's header. NULL without memory. */
static json_t *row_as_json(invocation *call, int64_t row, long top)
{
    json_t *object = json_pack("{s:s}", "id", graft_data_id(call->data, row));
    char key[2048];
    int failed = 0;
    for (long rank = 1; rank <= top; rank++) {
        answer next = take_answer(call, row, rank);
        snprintf(key, sizeof key, rank > 1 ? "label_%ld" : "label", rank);
        failed |= json_object_set_new(object, key, json_string(next.label));
        snprintf(key, sizeof key, rank > 1 ? "probability_%ld" : "probability", rank);
        failed |= json_object_set_new(object, key, json_real(next.probability));
    }
    for (int column = 0; graft_data_kept_name(call->data, column); column++)
        failed |= json_object_set_new(object, kept_name(call->data, column, key, sizeof key),
                                      json_string(graft_data_kept(call->data, row, column)));
    if (failed)
        json_decref(object);
    return failed ? NULL : object;
}

static graft_status write_json(invocation *call, FILE *to, long top, bool as_one_object)
{
    long long rows = graft_data_rows(call->data);
    if (as_one_object)
        fprintf(to, "{\"rows\": %lld, \"predictions\": [\n", rows);
    for (int64_t row = 0; row < rows; row++) {
        json_t *object = row_as_json(call, row, top);
        if (!object)
            return refuse(call, GRAFT_ERROR_DATA,
                          "cannot write row %lld: there is no memory, or no finite probability",
                          (long long)row + 1);
        json_dumpf(object, to, JSON_REAL_PRECISION(6));
        json_decref(object);
        fputs(!as_one_object ? "\n" : row + 1 < rows ? ",\n" : "\n]}\n", to);
    }
    return GRAFT_OK;
}

static graft_status read_rows(invocation *call)
{
    if (!call->values[FLAG_KEEP_LABELS])
        return call->has_label_files
                   ? refuse(call, GRAFT_ERROR_USAGE,
                            "predict reads --labels only to keep them: add --keep-labels")
                   : load_model_and_data(call, GRAFT_ROWS_UNLABELLED);
    TRY(load_model_and_data(call, GRAFT_ROWS_TEST));
    TRY(graft_data_split(call->context, call->data));
    call->classes = calloc(graft_data_rows(call->data), sizeof *call->classes);
    return call->classes ? graft_data_classes(call->context, call->data, call->model, call->classes)
                         : refuse(call, GRAFT_ERROR_MEMORY, "out of memory");
}

static graft_status run(invocation *call)
{
    const char *path = call->values[FLAG_OUTPUT];
    output_format format = AS_JSON_LINES;
    char *end = NULL;
    long top = call->values[FLAG_TOP] ? strtol(call->values[FLAG_TOP], &end, 10) : 1;
    if (top < 1 || (end && *end))
        return refuse(call, GRAFT_ERROR_USAGE, "--top must be a whole number from 1, not '%s'",
                      call->values[FLAG_TOP]);
    if (call->values[FLAG_JSON] && (path || call->values[FLAG_OUTPUT_FORMAT]))
        return refuse(call, GRAFT_ERROR_USAGE,
                      "--json prints one object: for a file, leave it out and pass -o FILE.jsonl");
    if (!call->values[FLAG_JSON])
        TRY(choose_output_format(call, path, 1 << AS_CSV | 1 << AS_JSON_LINES, &format));
    TRY(read_rows(call));
    int classes = graft_model_classes(call->model);
    top = top < classes ? top : classes;
    TRY(allocate_results(call, classes));
    TRY(graft_predict(call->context, call->model, call->data, call->results));

    FILE *to;
    TRY(open_results(call, path, &to));
    if (format == AS_CSV)
        write_csv(call, to, top);
    else
        TRY(write_json(call, to, top, call->values[FLAG_JSON]));
    return close_results(call);
}

const command predict_command = {
    .name = "predict",
    .usage = "MODEL DATA... [-o FILE] [--top K] [--keep COLS] [--keep-labels]",
    .summary = "Write each row's id, label and probability as CSV or JSON Lines",
    .examples = "  graft predict model.h5 new.csv\n"
                "  graft predict model.h5 inbox/ --top 3 -o labels.jsonl\n"
                "  graft predict model.h5 tickets.csv --keep text --keep-labels -o filled.csv\n"
                "  echo 'I was charged twice' | graft predict model.h5 -\n",
    .flags = 1 << FLAG_OUTPUT | 1 << FLAG_OUTPUT_FORMAT | 1 << FLAG_VIEW | 1 << FLAG_TOP |
             1 << FLAG_KEEP_LABELS | 1 << FLAG_JSON | 1 << FLAG_QUIET,
    .takes = takes_model_settings,
    .fewest_operands = 2,
    .run = run,
};
