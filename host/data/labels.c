#include "host/data/labels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char text[LONGEST_LABEL + 1];
} label_key;

/* 1, +1, 1.0 and 1.0e+00 are one label, and so are both ways to encode é. 01 is another. */
static const char *key_of(const char *label, label_key *key)
{
    double number;
    size_t sign = label[0] == '-' || label[0] == '+',
           whole = sign + strspn(label + sign, "0123456789");
    if (whole == sign || (label[whole] && label[whole] != '.'))
        return normalise(label, FOLD_NOTHING, key->text, sizeof key->text);
    if (strpbrk(label, "eE") && parse_number(label, &number) && number == floor(number))
        return spell_number(number, 15, key->text);
    const char *rest = label + whole;
    bool only_zeros = rest[0] && rest[1] && !rest[1 + strspn(rest + 1, "0")];
    size_t plus = label[0] == '+';
    snprintf(key->text, sizeof key->text, "%.*s",
             (int)((only_zeros ? whole : strlen(label)) - plus), label + plus);
    return key->text;
}

/* `values` has one on each line. */
static bool lists_label(const char *values, const char *key)
{
    label_key other;
    for (char value[LONGEST_LABEL + 1]; next_item(&values, "\n", value, sizeof value);)
        if (!strcmp(key, key_of(value, &other)))
            return true;
    return false;
}

static graft_status check_new_label(reader *in, const char *label)
{
    if (!is_utf8(label))
        return not_utf8(in, "the label");
    if (strchr(label, ITEM_SEPARATOR))
        return FAIL(in->context, DATA, "the row has several labels, and graft takes one: keep one");
    if (in->data->labels.count == MOST_CLASSES)
        return FAIL(in->context, DATA,
                    "there are more than %d classes: check that the labels are not ids or "
                    "measurements",
                    MOST_CLASSES);
    return GRAFT_OK;
}

graft_status label_add(reader *in, const char *label, int32_t *number)
{
    graft_data *data = in->data;
    const char *missing = data->settings.given[SET_MISSING_LABEL];
    label_key key;
    *number = NO_LABEL;
    if (!label || !*label || in->role == GRAFT_ROWS_UNLABELLED)
        return GRAFT_OK;
    if (strlen(label) > LONGEST_LABEL)
        return FAIL(in->context, DATA,
                    "the label '%.40s…' has more than %d bytes: check that it is not the text",
                    label, LONGEST_LABEL);
    size_t length = strlen(key_of(label, &key));
    *number = set_find(&data->label_keys, key.text, length);
    if (*number != NO_LABEL || lists_label(missing, key.text))
        return GRAFT_OK;
    if (!in->has_checked_labels && means_missing(label) && !lists_label(missing, ""))
        return FAIL(in->context, DATA,
                    "the label '%s' could be a class or mean no label: pass --missing-label '%s' "
                    "if such rows are unlabelled, or --missing-label '' if it is a class",
                    label, label);
    TRY(check_new_label(in, label));
    *number = set_add(&data->label_keys, key.text, length);
    return *number >= 0 && list_add_string(&data->labels, label) ? GRAFT_OK
                                                                 : OUT_OF_MEMORY(in->context);
}

int32_t label_find(const graft_data *data, const char *label)
{
    label_key key;
    key_of(label, &key);
    return set_find(&data->label_keys, key.text, strlen(key.text));
}

/* Returns the key's length. */
static size_t outline_of(const char *label, label_key *key)
{
    size_t length = 0;
    for (const char *c = normalise(label, FOLD_CASE_AND_WIDTH, key->text, sizeof key->text); *c;
         c++)
        if ((unsigned char)*c > ' ' && (*c != '.' || c[1]))
            key->text[length++] = *c;
    return length;
}

graft_status warn_of_lookalikes(graft_context *context, const string_list *classes)
{
    enum { MOST_WARNINGS = 10 };
    string_set outlines = {0};
    int32_t *first = calloc(classes->count, sizeof *first), warned = 0; // with each outline
    bool fits = first;
    for (int32_t c = 0; fits && c < classes->count && warned < MOST_WARNINGS; c++) {
        label_key key, other;
        const char *name = list_at(classes, c);
        int32_t before = outlines.list.count,
                found = set_add(&outlines, key.text, outline_of(name, &key));
        fits = found >= 0;
        if (found == before)
            first[found] = c;
        if (found == before || !fits)
            continue;
        const char *earlier = list_at(classes, first[found]);
        bool by_case = !strcmp(normalise(name, FOLD_CASE, key.text, sizeof key.text),
                               normalise(earlier, FOLD_CASE, other.text, sizeof other.text));
        warning(context, "the labels '%s' and '%s' differ only by %s, and are two classes", earlier,
                name, by_case ? "case" : "spaces, a full stop or the form of their letters");
        warned++;
    }
    free(first);
    set_free(&outlines);
    return fits ? GRAFT_OK : OUT_OF_MEMORY(context);
}
