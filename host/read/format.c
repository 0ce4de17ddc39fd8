/* Finding a file's format: by --format, by its name's ending, or else by its first lines. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "host/read/dialect.h"
#include "host/read/reader.h"

enum { LINES_TO_SEE = 20 };

static const struct {
    const char *flag, *kind, *endings;
} formats[] = {
    [FORMAT_CSV] = {"csv", "a table", "csv"},
    [FORMAT_TSV] = {"tsv", "a table", "tsv tab"},
    [FORMAT_JSON_LINES] = {"jsonl", "JSON Lines", "jsonl ndjson json"},
    [FORMAT_TEXT] = {"text", "plain text, a document a line", NULL},
    [FORMAT_FASTTEXT] = {"fasttext", "fastText lines", "ft fasttext"},
    [FORMAT_SVMLIGHT] = {"svmlight", "an svmlight file", "svm svmlight libsvm"},
    [FORMAT_NPY] = {"npy", "a NumPy array", "npy"},
    [FORMAT_MATLAB] = {"mat", "a MATLAB file", "mat"},
    [FORMAT_ANNDATA] = {"h5ad", "an AnnData file", "h5ad"},
    [FORMAT_MUDATA] = {"h5mu", "a MuData file", "h5mu"},
    [FORMAT_CORPUS] = {"", "a prepared corpus", NULL},
    [FORMAT_FOLDER] = {"", "a folder", NULL},
};

/* Before any ".gz". */
static bool ends_in(const char *path, const char *endings)
{
    size_t length = strlen(path);
    length -= length > 3 && !strcasecmp(path + length - 3, ".gz") ? 3 : 0;
    for (char ending[16]; next_item(&endings, " ", ending, sizeof ending);) {
        size_t size = strlen(ending);
        if (length > size && path[length - size - 1] == '.' &&
            !strncasecmp(path + length - size, ending, size))
            return true;
    }
    return false;
}

static bool starts_as_hdf5(const char *path)
{
    static const char signature[] = "\x89HDF\r\n\x1a\n";
    char start[sizeof signature] = "";
    FILE *file = fopen(path, "re");
    bool does = file && fread(start, sizeof signature - 1, 1, file) && !strcmp(start, signature);
    if (file)
        fclose(file);
    return does;
}

static format_id named_format(reader *in, const char *path, bool is_regular)
{
    format_id by_ending = 0, flagged = 0;
    while (by_ending < FORMAT_UNKNOWN && !ends_in(path, formats[by_ending].endings))
        by_ending++;
    while (flagged < FORMAT_UNKNOWN &&
           !setting_is(&in->data->settings, SET_FORMAT, formats[flagged].flag))
        flagged++;
    if ((by_ending < FORMAT_NPY || by_ending == FORMAT_UNKNOWN) &&
        (flagged < FORMAT_MATLAB || flagged == FORMAT_UNKNOWN) && is_regular &&
        starts_as_hdf5(path))
        return FORMAT_CORPUS;
    if (by_ending >= FORMAT_NPY && by_ending != FORMAT_UNKNOWN && flagged != by_ending &&
        flagged != FORMAT_UNKNOWN)
        return by_ending; // the flag is for the other files
    use_setting(in, SET_FORMAT);
    return flagged == FORMAT_UNKNOWN ? by_ending : flagged;
}

/* The segment's first; or NULL. */
static const char *fasttext_label(const text_file *file)
{
    const char *at = file->text;
    while ((at = strstr(at, "__label__")) && at != file->text && (unsigned char)at[-1] > ' ')
        at++;
    return at;
}

static bool starts_an_object(const text_file *file)
{
    const char *at = file->text + strspn(file->text, " \t\r\n");
    return *at == '{' && at[1 + strspn(at + 1, " \t")] == '"';
}

/* A label, and then only pairs such as 7:0.5. */
static bool is_svmlight(const text_file *file, bool is_expected)
{
    int32_t good = 0, bad = 0;
    for (line at = {0}; good + bad < LINES_TO_SEE && next_line(file, &at);) {
        const char *word;
        size_t length, pairs = 0, others = 0;
        for (int32_t i = 0; next_word(&at, &word, &length) && *word != '#'; i++) {
            size_t digits = strspn(word, "0123456789");
            bool is_pair = digits && word[digits] == ':' &&
                           digits + 1 + strspn(word + digits + 1, "+-.0123456789eE") == length;
            pairs += is_pair;
            others += i && !is_pair && strncmp(word, "qid:", 4) != 0;
        }
        good += pairs && !others;
        bad += others > 0;
    }
    return good > bad || (is_expected && !bad && !strpbrk(file->text, ",;"));
}

static format_id shown_format(reader *in, const text_file *file, format_id usual)
{
    const layout *needed = &in->data->layout;
    bool is_text = needed->view_count == 1 && needed->views[0].is_text;
    if (starts_an_object(file))
        return FORMAT_JSON_LINES;
    if (usual != FORMAT_CSV && fasttext_label(file))
        return FORMAT_FASTTEXT;
    if (usual != FORMAT_CSV && !is_text &&
        is_svmlight(file, needed->view_count && needed->views[0].first_index != NO_INDEX))
        return FORMAT_SVMLIGHT;
    return (needed->view_count && !is_text) || looks_like_table(in, file) ? FORMAT_CSV : usual;
}

static graft_status unknown_format(reader *in)
{
    return FAIL(in->context, DATA,
                "%s is in no format that graft knows: unpack or export it as .csv, .tsv, .jsonl, "
                ".txt, .svm, .npy, .mat, .h5ad or .h5mu, or name its format with --format",
                in->path);
}

static graft_status open_text(reader *in, const char *path, format_id usual, input *opened)
{
    TRY(read_opening(in, path, &opened->text));
    opened->is_guessed = opened->format == FORMAT_UNKNOWN;
    if (opened->is_guessed)
        opened->format = shown_format(in, &opened->text, usual);
    else if (opened->format <= FORMAT_TSV && !strncmp(opened->text.text, "__label__", 9) &&
             !in->data->settings.given[SET_FORMAT] && !in->data->settings.given[SET_NO_HEADER])
        opened->format = FORMAT_FASTTEXT;
    return opened->format == FORMAT_UNKNOWN ? unknown_format(in) : GRAFT_OK;
}

graft_status input_open(reader *in, const char *path, format_id usual, input *opened)
{
    struct stat file = {0};
    in->path = shown_path(path);
    if (in->path == path && stat(path, &file) != 0)
        return FAIL(in->context, FILE, "cannot read %s: %s", path, strerror(errno));
    opened->format =
        S_ISDIR(file.st_mode) ? FORMAT_FOLDER : named_format(in, path, S_ISREG(file.st_mode));
    if (opened->format == FORMAT_UNKNOWN &&
        ends_in(path, "xlsx xls ods parquet feather arrow pkl npz rds h5 hdf5 pdf docx zip tar tgz "
                      "bz2 xz zst 7z"))
        return unknown_format(in);
    if (opened->format >= FORMAT_NPY && opened->format < FORMAT_FOLDER && !S_ISREG(file.st_mode))
        return FAIL(in->context, USAGE, "%s cannot come through a pipe: give its file's name",
                    formats[opened->format].kind);
    if (usual == FORMAT_TEXT && S_ISREG(file.st_mode) && !ends_in(path, "txt text"))
        usual = FORMAT_UNKNOWN;
    if (opened->format < FORMAT_NPY || opened->format == FORMAT_UNKNOWN)
        TRY(open_text(in, path, usual, opened));
    in->kind = formats[opened->format].kind;
    return GRAFT_OK;
}

graft_status input_review(reader *in, input *opened)
{
    const text_file *file = &opened->text;
    bool is_open = opened->is_guessed && opened->format != FORMAT_JSON_LINES &&
                   opened->format != FORMAT_FASTTEXT;
    const char *label = is_open ? fasttext_label(file) : NULL;
    if (!label)
        return GRAFT_OK;
    if (opened->format != FORMAT_TEXT)
        return locate(in,
                      FAIL(in->context, DATA,
                           "a label as in fastText lines, though " FIRST_SEGMENT " has none"),
                      "line", text_file_line(file, label - file->text));
    opened->format = FORMAT_FASTTEXT;
    in->kind = formats[FORMAT_FASTTEXT].kind;
    if (in->data->for_model)
        note(in->context, "reading %s as %s", in->path, in->kind);
    return GRAFT_OK;
}
