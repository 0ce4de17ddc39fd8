#include "host/data/columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/data/header.h"

static const char *const usual_text[] = {"text", NULL};
static const char *const usual_label[] = {"label", "category", "class", "target", NULL};
static const char *const usual_id[] = {"id", NULL};

/* ---- Labels, ids and groups */

static graft_status flagged_column(const header *head, setting_id flag, int32_t *column)
{
    const char *given = head->in->data->settings.given[flag];
    column_list list = {0};
    graft_status status = header_resolve(head, flag, given, &list);
    if (status == GRAFT_OK && list.count != 1)
        status = FAIL(head->in->context, USAGE, "--%s takes one column, not '%s'",
                      setting_table[flag].shown.name, given);
    if (status == GRAFT_OK)
        *column = list.columns[0];
    free(list.columns);
    return status;
}

/* The column of the name that the model or an earlier table used; else the flag's; else a usual
 * one. For a model, the flag comes first. */
static graft_status find_single(const header *head, setting_id flag, const char *const *usual,
                                char **remembered, int32_t *column)
{
    const graft_data *data = head->in->data;
    bool flagged = data->settings.given[flag], overridden = flagged && data->for_model;
    *column = *remembered && !overridden ? header_find(head, *remembered) : NO_COLUMN;
    if (*column != NO_COLUMN)
        return GRAFT_OK;
    TRY(flagged ? flagged_column(head, flag, column)
                : header_find_usual(head, flag, usual, column));
    if (*column != NO_COLUMN && *remembered && !overridden)
        warning(head->in->context, "%s has no column '%s', so its %s is the column '%s'",
                head->in->path, *remembered, setting_table[flag].shown.name,
                list_at(&head->names, *column));
    if (*column == NO_COLUMN || *remembered)
        return GRAFT_OK;
    *remembered = strdup(list_at(&head->names, *column));
    return *remembered ? GRAFT_OK : OUT_OF_MEMORY(head->in->context);
}

static graft_status find_row_names(const header *head, column_plan *plan)
{
    reader *in = head->in;
    graft_data *data = in->data;
    bool labelled = in->role != GRAFT_ROWS_UNLABELLED;
    if (labelled)
        TRY(find_single(head, SET_LABEL, usual_label, &data->layout.label_column, &plan->label));
    if (labelled && plan->label == NO_COLUMN && head->names.count == 1)
        return FAIL(in->context, DATA,
                    "%s has only the column %s, and no labels: separate columns with %s, or pass "
                    "it after --unlabeled",
                    in->path, head->summary,
                    head->grid->separator == '\t' ? "tabs" : "commas, semicolons or tabs");
    if (labelled && plan->label == NO_COLUMN)
        return FAIL(in->context, DATA,
                    "%s has no column of labels: name it with --label%s; its columns are %s",
                    in->path,
                    plan->first_row ? ", remove any title above the header, or pass --no-header if "
                                      "the first line is a row"
                                    : "",
                    head->summary);

    /* Unlabelled rows for training often come from elsewhere, without ids or groups. */
    bool optional = !labelled && !data->for_model;
    graft_status status = find_single(head, SET_ID, usual_id, &data->layout.id_column, &plan->id);
    if (!(optional && status == GRAFT_ERROR_DATA))
        TRY(status);
    status =
        find_single(head, SET_GROUP, (const char *[]){NULL}, &data->group_column, &plan->group);
    return optional && status == GRAFT_ERROR_DATA ? GRAFT_OK : status;
}

static bool names_rows(const column_plan *plan, int32_t column)
{
    return column == plan->label || column == plan->id || column == plan->group;
}

/* ---- Views */

static graft_status add_view(const header *head, const char *name, bool is_text,
                             const column_list *list, layout *to)
{
    graft_context *context = head->in->context;
    TRY(layout_add_view(context, to, name, is_text, is_text ? 0 : list->count));
    for (int32_t i = 0; i < list->count; i++)
        if (!list_add_string(&to->views[to->view_count - 1].columns,
                             list_at(&head->names, list->columns[i])))
            return OUT_OF_MEMORY(context);
    return GRAFT_OK;
}

/* `value` is COLS or NAME=COLS. A view of text is named after its columns by default. */
static graft_status add_flagged_view(const header *head, setting_id flag, char *value, layout *to)
{
    char name[256] = "features",
         *equals = header_find(head, value) == NO_COLUMN ? strchr(value, '=') : NULL;
    column_list list = {0};
    graft_status status = header_resolve(head, flag, equals ? equals + 1 : value, &list);
    if (equals)
        snprintf(name, sizeof name, "%.*s", (int)(equals - value), value);
    else if (flag == SET_TEXT)
        for (size_t i = 0, used = 0; i < (size_t)list.count && used < sizeof name; i++)
            used += snprintf(name + used, sizeof name - used, "%s%s", i ? "+" : "",
                             list_at(&head->names, list.columns[i]));
    if (status == GRAFT_OK)
        status = add_view(head, name, flag == SET_TEXT, &list, to);
    free(list.columns);
    return status;
}

static graft_status add_flagged_views(const header *head, setting_id flag, layout *to)
{
    const char *given = head->in->data->settings.given[flag];
    if (!given)
        return GRAFT_OK;
    char *lines = strdup(given), *rest = lines;
    graft_status status = lines ? GRAFT_OK : OUT_OF_MEMORY(head->in->context);
    while (status == GRAFT_OK && rest)
        status = add_flagged_view(head, flag, strsep(&rest, "\n"), to);
    free(lines);
    return status;
}

/* Even where labels are not read, or another column holds them. */
static bool is_named_as_labels(const header *head, int32_t column)
{
    const char *remembered = head->in->data->layout.label_column;
    for (const char *const *name = usual_label; *name; name++)
        if (header_find(head, *name) == column)
            return true;
    return remembered && header_find(head, remembered) == column;
}

static graft_status list_numeric_columns(const header *head, const column_plan *plan,
                                         column_list *list)
{
    reader *in = head->in;
    for (int32_t column = 0; column < head->names.count; column++) {
        const char *name = list_at(&head->names, column);
        if (names_rows(plan, column) || is_bookkeeping(name) || is_named_as_labels(head, column))
            continue;
        double number = NAN;
        for (int32_t row = plan->first_row; row < head->grid->rows && isnan(number); row++)
            if (!table_number(head->grid, row, column, &number))
                return FAIL(
                    in->context, DATA,
                    "%s, line %" PRId64 ": '%s' holds '%.40s', which is not a number such "
                    "as -1234.5, and no column is named text: correct it, or choose columns "
                    "with --text COLS or --features NAME=COLS; its columns are %s",
                    in->path, head->grid->lines[row], name, table_cell(head->grid, row, column),
                    head->summary);
        if (!isnan(number))
            TRY(column_list_add(in->context, list, column));
    }
    if (list->count)
        return GRAFT_OK;
    return FAIL(in->context, DATA,
                "%s has nothing to learn from: choose columns with --text COLS or --features "
                "NAME=COLS; its columns are %s",
                in->path, head->summary);
}

/* The column named text, or else all the columns of numbers. */
static graft_status add_usual_view(const header *head, const column_plan *plan, layout *to)
{
    int32_t text;
    TRY(header_find_usual(head, SET_TEXT, usual_text, &text));
    if (text != NO_COLUMN)
        return add_view(head, "text", true, &(column_list){.count = 1, .columns = &text}, to);
    column_list list = {0};
    graft_status status = list_numeric_columns(head, plan, &list);
    if (status == GRAFT_OK)
        status = add_view(head, "features", false, &list, to);
    free(list.columns);
    return status;
}

static graft_status find_views(const header *head, const column_plan *plan, layout *to)
{
    TRY(add_flagged_views(head, SET_TEXT, to));
    TRY(add_flagged_views(head, SET_FEATURES, to));
    return to->view_count ? GRAFT_OK : add_usual_view(head, plan, to);
}

static graft_status match_view(const header *head, const view_layout *view, const column_plan *plan,
                               column_list *list)
{
    reader *in = head->in;
    for (int32_t i = 0; i < view->columns.count; i++) {
        const char *name = list_at(&view->columns, i);
        int32_t column = header_find(head, name);
        if (column == NO_COLUMN)
            return FAIL(in->context, DATA,
                        "%s has no column '%s', which the view %s needs%s; its columns are %s",
                        in->path, name, view->name,
                        in->data->for_model
                            ? ": rename one, name the views' columns with --text or --features, or "
                              "leave the view out with --without"
                            : "",
                        head->summary);
        if (column == plan->label)
            return FAIL(in->context, USAGE,
                        "%s: the column '%s' cannot be both the label and part of the view %s",
                        in->path, name, view->name);
        TRY(column_list_add(in->context, list, column));
    }
    return GRAFT_OK;
}

static graft_status match_views(const header *head, const layout *views, column_plan *plan)
{
    plan->views = calloc(views->view_count, sizeof *plan->views);
    if (!plan->views)
        return OUT_OF_MEMORY(head->in->context);
    plan->view_count = views->view_count;
    for (int32_t v = 0; v < views->view_count; v++)
        if (!head->in->data->views[v].is_left_out)
            TRY(match_view(head, &views->views[v], plan, &plan->views[v]));
    return GRAFT_OK;
}

/* For a layout that names no columns, or whose columns the flags replace. Views are paired by name
 * if the names are the same, else in order. */
static graft_status match_new_views(const header *head, layout *found, column_plan *plan)
{
    const layout *needed = &head->in->data->layout;
    char summary[512];
    TRY(find_views(head, plan, found));
    for (int32_t v = 0; v < LEAST(needed->view_count, found->view_count); v++) {
        int32_t same = layout_find(found, needed->views[v].name);
        view_layout swapped = found->views[v];
        found->views[v] = found->views[GREATEST(same, v)];
        found->views[GREATEST(same, v)] = swapped;
    }
    if (!layouts_agree(found, needed))
        return wrong_views(head->in, layout_summary(found, summary, sizeof summary));
    return match_views(head, found, plan);
}

static graft_status report_unused(const header *head, const column_plan *plan)
{
    bool *used = calloc(head->names.count, sizeof *used), added = used;
    string_list unused = {0};
    char summary[600];
    for (int32_t v = 0; used && v < plan->view_count; v++)
        for (int32_t i = 0; i < plan->views[v].count; i++)
            used[plan->views[v].columns[i]] = true;
    for (int32_t column = 0; added && column < head->names.count; column++) {
        const char *name = list_at(&head->names, column);
        if (!used[column] && !names_rows(plan, column))
            added = list_add_string(&unused, *name ? name : "(no name)");
    }
    if (added && unused.count)
        note(head->in->context, "%s: ignoring the columns %s", head->in->path,
             list_summary(&unused, summary, sizeof summary));
    free(used);
    list_free(&unused);
    return added ? GRAFT_OK : OUT_OF_MEMORY(head->in->context);
}

static graft_status plan_views(const header *head, column_plan *plan)
{
    graft_data *data = head->in->data;
    bool first = !data->layout.view_count;
    bool flagged = data->settings.given[SET_TEXT] || data->settings.given[SET_FEATURES];
    if (first)
        TRY(find_views(head, plan, &data->layout));
    TRY(dataset_settle(head->in));
    if (!data->layout.views[0].columns.count || (flagged && data->for_model)) {
        layout found = {0};
        graft_status status = match_new_views(head, &found, plan);
        layout_free(&found);
        return status;
    }
    TRY(match_views(head, &data->layout, plan));
    return first ? report_unused(head, plan) : GRAFT_OK;
}

graft_status columns_plan(reader *in, const table *grid, column_plan *plan)
{
    bool has_header = !setting_is(&in->data->settings, SET_NO_HEADER, "true");
    header head;
    *plan = (column_plan){
        .first_row = has_header, .label = NO_COLUMN, .id = NO_COLUMN, .group = NO_COLUMN};
    if (grid->rows <= plan->first_row)
        return FAIL(in->context, DATA, "%s has no rows%s", in->path,
                    grid->rows ? " below its header" : "");
    graft_status status = header_read(in, grid, has_header, &head);
    if (status == GRAFT_OK)
        status = find_row_names(&head, plan);
    if (status == GRAFT_OK)
        status = plan_views(&head, plan);
    header_free(&head);
    return status;
}

void columns_free(column_plan *plan)
{
    for (int32_t v = 0; v < plan->view_count; v++)
        free(plan->views[v].columns);
    free(plan->views);
}
