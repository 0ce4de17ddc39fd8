/* Writing results as CSV and JSON. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/cli/cli.h"

bool is_standard_output(const char *path)
{
    struct stat named, ours;
    return !path || !strcmp(path, "-") ||
           (stat(path, &named) == 0 && fstat(fileno(stdout), &ours) == 0 &&
            named.st_dev == ours.st_dev && named.st_ino == ours.st_ino);
}

graft_status check_csv_name(invocation *call, const char *path)
{
    static const char *const others[] = {".h5",  ".hdf5", ".h5ad",    ".npy",  ".npz",
                                         ".mat", ".json", ".jsonl",   ".tsv",  ".gz",
                                         ".xls", ".xlsx", ".parquet", ".html", NULL};
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (const char *const *other = others; ending && *other; other++)
        if (!strcasecmp(ending, *other))
            return refuse(call, GRAFT_ERROR_USAGE,
                          "%s would be misnamed, as graft writes CSV there: end it in .csv", path);
    return GRAFT_OK;
}

graft_status open_results(invocation *call, const char *path, FILE **stream)
{
    *stream = stdout;
    if (is_standard_output(path))
        return GRAFT_OK;
    TRY(graft_output_open(call->context, path, &call->output));
    *stream = graft_output_stream(call->output);
    return GRAFT_OK;
}

graft_status close_results(invocation *call)
{
    graft_status status =
        call->output ? graft_output_commit(call->context, call->output) : GRAFT_OK;
    graft_output_free(call->output);
    call->output = NULL;
    return status;
}

static bool is_plain_number(const char *text)
{
    char *end;
    strtod(text, &end);
    return end != text && !*end && !text[strspn(text, "+-.0123456789eE")];
}

void write_cell(FILE *to, const char *text)
{
    bool formula = *text && strchr("=+-@\t\r", *text) && text[1] && !is_plain_number(text);
    const char *quote = strpbrk(text, ",;\"\t\r\n") ? "\"" : "";
    fprintf(to, "%s%s", quote, formula ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', to);
        fputc(*text, to);
    }
    fputs(quote, to);
}

graft_status print_json(invocation *call, json_t *object)
{
    if (!object)
        return refuse(call, GRAFT_ERROR_MEMORY, "out of memory");
    json_dumpf(object, stdout, JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(object);
    return GRAFT_OK;
}
