#include "host/data/vocabulary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    NETWORK_WORDS = 10000,
    SMALL_CORPUS = 2000, // rows
    HEAD_WORDS = 100000,
    MOST_HEAD_WEIGHTS = 20000000,
    NEVER_TOO_COMMON = 100, // rows; with `auto`, a word in no more than these stays
    MOST_CUT_PERCENT = 2    // of the words
};
static const double usual_share = 0.1;

typedef struct {
    int32_t column, rows;
    const char *word; // NULL for numbers
} candidate;

/* Ties go by spelling, so that the order owes nothing to other rows that were read. */
static int commonest_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->rows != b->rows)
        return a->rows > b->rows ? -1 : 1;
    return a->word ? strcmp(a->word, b->word) : a->column - b->column;
}

/* Sorts to the front those in at least `fewest` rows, or 1 if there are none, and counts them. */
static int32_t rank(const selection *training, int32_t fewest, candidate *all, int32_t width)
{
    const raw_view *view = &training->data->views[training->view];
    bool is_text = training->data->layout.views[training->view].is_text;
    int32_t most = 0, count = 0;
    for (int32_t i = 0; i < training->count; i++)
        for (int64_t e = row_start(view, training->rows[i]); e < view->ends[training->rows[i]]; e++)
            all[view->entries[e].column].rows += !isnan(view->entries[e].value);
    for (int32_t column = 0; column < width; column++)
        most = GREATEST(most, all[column].rows);
    for (int32_t column = 0; column < width; column++)
        if (all[column].rows >= (most >= fewest ? fewest : 1))
            all[count++] = (candidate){column, all[column].rows,
                                       is_text ? list_at(&view->words.list, column) : NULL};
    qsort(all, count, sizeof *all, commonest_first);
    return count;
}

/* How many of the commonest are in too many rows. */
static int32_t too_common(const candidate *ranked, int32_t count, const selection *training,
                          transform_request request)
{
    bool automatic = setting_is(request.resolved, SET_MAX_SHARE, "auto");
    if (request.use == FOR_COTRAIN || (automatic && request.use == FOR_WORD_HEAD))
        return 0;
    double ceiling = automatic ? GREATEST(usual_share * training->count, NEVER_TOO_COMMON)
                               : setting_real(request.resolved, SET_MAX_SHARE) * training->count;
    int64_t most = automatic ? (int64_t)count * MOST_CUT_PERCENT / 100 : count;
    int32_t cut = 0;
    while (cut < most && ranked[cut].rows > ceiling)
        cut++;
    return cut;
}

/* That a word must be in. */
static int32_t fewest_rows(transform_request request, int32_t rows)
{
    if (request.use == FOR_WORD_HEAD)
        return 1;
    return request.use == FOR_AUTOENCODERS && !follows_paper(request.resolved) &&
                   rows > SMALL_CORPUS
               ? 3
               : 2;
}

static int32_t most_words(transform_request request, bool is_text)
{
    if (request.use == FOR_COTRAIN)
        return is_text ? NETWORK_WORDS : INT32_MAX;
    if (!setting_is(request.resolved, SET_VOCAB, "auto"))
        return setting_integer(request.resolved, SET_VOCAB);
    if (request.use == FOR_AUTOENCODERS)
        return NETWORK_WORDS;
    return GREATEST(LEAST(HEAD_WORDS, MOST_HEAD_WEIGHTS / request.classes), NETWORK_WORDS);
}

static graft_status keep(graft_context *context, const candidate *kept, int32_t rows,
                         transform *fitted)
{
    if (fitted->scaling == SCALING_TF_IDF &&
        !(fitted->scale = calloc(fitted->width, sizeof(float))))
        return OUT_OF_MEMORY(context);
    for (int32_t i = 0; fitted->scale && i < fitted->width; i++)
        fitted->scale[i] = (float)(1 + log((1.0 + rows) / (1.0 + kept[i].rows)));
    if (!kept->word && !(fitted->columns = calloc(fitted->width, sizeof *fitted->columns)))
        return OUT_OF_MEMORY(context);
    for (int32_t i = 0; i < fitted->width; i++)
        if (!kept->word)
            fitted->columns[i] = kept[i].column;
        else if (!list_add_string(&fitted->words, kept[i].word))
            return OUT_OF_MEMORY(context);
    return GRAFT_OK;
}

graft_status choose_vocabulary(graft_context *context, const selection *training,
                               transform_request request, transform *fitted)
{
    const view_layout *view = &training->data->layout.views[training->view];
    int32_t width =
        view->is_text ? training->data->views[training->view].words.list.count : view->width;
    candidate *all = calloc(width + 1L, sizeof *all);
    if (!all)
        return OUT_OF_MEMORY(context);
    int32_t count = rank(training, fewest_rows(request, training->count), all, width);
    int32_t cut = too_common(all, count, training, request),
            most = most_words(request, view->is_text);
    fitted->width = LEAST(count - cut, most);
    graft_status status;
    if (fitted->width > 0)
        status = keep(context, all + cut, training->count, fitted);
    else if (cut)
        status = FAIL(context, DATA, "--max-share %s leaves the view %s no word: raise it",
                      setting_text(request.resolved, SET_MAX_SHARE), view->name);
    else
        status = FAIL(context, DATA, "the view %s is empty in every training row: leave it out",
                      view->name);
    free(all);
    return status;
}
