/* A model's description as JSON, which `inspect` and `report` each show in their way. */
#ifndef GRAFT_PORTRAIT_H
#define GRAFT_PORTRAIT_H

#include "host/cli/cli.h"

/* docs/inspecting.md lists the keys. Leaves it in call->portrait. */
graft_status portray(invocation *call, int most_words, int most_concepts);

/* The explainer's latest reasons. NULL without memory, as for the next. */
json_t *reasons_as_json(const graft_model *model, const graft_explainer *explainer);

/* A row's: its views with their weights, the heaviest first, and then its reasons. */
json_t *explanation_as_json(const graft_model *model, const graft_explainer *explainer);

/* "refund, twice", or for several views "shape: width high". Returns `text`. */
char *spell_reasons(const graft_model *model, const json_t *reasons, bool with_weights, char *text,
                    size_t size);
char *spell_explanation(const graft_model *model, const json_t *explanation, char *text,
                        size_t size);

static inline const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline bool has_value(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

#endif
