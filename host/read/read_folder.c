/* A document a file, in order of name. The folders directly inside the given one are the classes.
 */
#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/read/documents.h"

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_clutter(const char *name)
{
    return name[0] == '.' || !strcmp(name, "__MACOSX") || !strcasecmp(name, "Thumbs.db") ||
           !strcasecmp(name, "desktop.ini");
}

/* Lists the documents by their paths from the folder. */
static graft_status list_documents(reader *in, FTS *walk, string_list *names)
{
    int32_t loose = 0;
    errno = 0;
    for (FTSENT *item; (item = fts_read(walk)); errno = 0) {
        int kind = item->fts_info;
        if (item->fts_level > 0 && is_clutter(item->fts_name)) {
            fts_set(walk, item, FTS_SKIP);
        } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS || kind == FTS_SLNONE) {
            return FAIL(in->context, FILE, "cannot read %s: %s", item->fts_path,
                        strerror(kind == FTS_SLNONE ? ENOENT : item->fts_errno));
        } else if (kind == FTS_F && item->fts_level == 1 && needs_labels(in)) {
            loose++;
        } else if (kind == FTS_F) {
            const char *name = item->fts_path + strlen(in->path);
            if (!list_add_string(names, name + strspn(name, "/")))
                return OUT_OF_MEMORY(in->context);
        }
    }
    if (errno)
        return FAIL(in->context, FILE, "cannot read %s: %s", in->path, strerror(errno));
    if (loose && !names->count)
        return FAIL(in->context, DATA,
                    "%s has no folder for each class: put its files in one, give --labels, or pass "
                    "it after --unlabeled",
                    in->path);
    if (loose)
        warning(in->context, "%s: left out %d of its files, which are in no class's folder",
                in->path, loose);
    return GRAFT_OK;
}

static graft_status read_document(reader *in, const column_list *kept, const char *name,
                                  text_file *file)
{
    char path[PATH_MAX], label[NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", in->path, name);
    snprintf(label, sizeof label, "%.*s", strchr(name, '/') ? (int)strcspn(name, "/") : 0, name);
    if (!is_utf8(name))
        return FAIL(in->context, DATA, "%s: the name is not UTF-8: rename it", path);
    TRY(text_file_read(in, path, file));
    graft_status status =
        documents_add(in, kept, file->text, file->length, (row_names){.id = name, .label = label});
    if (status != GRAFT_OK)
        set_message(in->context, "%s: %s", path, graft_message(in->context));
    return status;
}

graft_status read_folder(reader *in)
{
    FTS *walk = fts_open((char *[]){(char *)in->path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return FAIL(in->context, FILE, "cannot read %s: %s", in->path, strerror(errno));
    string_list names = {0};
    text_file file = {0};
    graft_status status = list_documents(in, walk, &names);
    fts_close(walk);
    column_list kept = {0};
    if (status == GRAFT_OK)
        status = documents_begin(in, &kept);
    for (int32_t i = 0; status == GRAFT_OK && i < names.count; i++) {
        status = read_document(in, &kept, list_at(&names, i), &file);
        if (status == GRAFT_OK)
            status = progress(in->context, "reading", i + 1, names.count, NAN);
    }
    free(kept.columns);
    free(file.buffer);
    list_free(&names);
    return status;
}
