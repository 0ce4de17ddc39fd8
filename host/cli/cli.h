/* What the commands share. They use the library through graft.h alone. */
#ifndef GRAFT_CLI_H
#define GRAFT_CLI_H

#include <jansson.h>
#include <stdbool.h>

#include "graft.h"

#define TRY(call)                                                                                  \
    do {                                                                                           \
        graft_status tried = (call);                                                               \
        if (tried != GRAFT_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/* Flags that are the command's own, and not settings of the library. */
typedef enum {
    FLAG_OUTPUT,
    FLAG_UNLABELED,
    FLAG_TEST,
    FLAG_SAVE_SPLIT,
    FLAG_TOP,
    FLAG_LAYER,
    FLAG_PROBES,
    FLAG_FIT,
    FLAG_CHECK,
    FLAG_SECONDS,
    FLAG_JSON,
    FLAG_QUIET,
    FLAG_COUNT
} flag_id;

typedef struct {
    const char *name, *argument, *help;
} flag;

extern const flag flags[FLAG_COUNT];

typedef struct {
    const char **paths;
    int count;
} path_list;

typedef struct invocation invocation;

typedef struct {
    const char *name, *usage, *summary, *examples;
    unsigned flags; // 1 << flag_id, for each that it takes
    bool (*takes)(const graft_setting *setting);
    const flag *own_meanings;             // of some of those settings; optional
    int fewest_operands;                  // of files
    const char *(*operand_at)(int index); // the words that it takes in their place, if any
    graft_status (*run)(invocation *call);
} command;

extern const command train_command, predict_command, eval_command, embed_command, bench_command,
    devices_command;

/* One run of a command. main frees whatever a command leaves here. */
struct invocation {
    const command *command;
    graft_context *context;
    const char *values[FLAG_COUNT]; // NULL unless given
    path_list operands, unlabeled, test, fit;
    path_list inputs; // all four
    bool wants_help;
    char message[1024]; // of a failure outside the library

    graft_model *model;
    graft_data *data;
    graft_scores *scores;
    graft_output *output;
    float *results;
};

graft_status refuse(invocation *call, graft_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* arguments.c: the arguments after the command's name. */
graft_status parse_arguments(invocation *call, int count, char **arguments);

/* help.c. The list ends with a NULL name, or is NULL. */
const flag *flag_named(const flag *list, const char *name);
void print_overview(FILE *to, const command *const *commands);
void print_help(const command *of);

/* progress.c: shows events on stderr, and cancels on SIGINT and SIGTERM. */
void watch_progress(invocation *call);
void clear_progress(void);
int caught_signal(void);
double seconds_now(void);

/* inputs.c */
bool takes_model_settings(const graft_setting *setting);
graft_status check_output(invocation *call, const char *path);
graft_status read_paths(invocation *call, path_list list, graft_role role);

/* Checks the output, then loads the first operand as the model and reads the others for it. */
graft_status load_model_and_data(invocation *call, graft_role role);
graft_status allocate_results(invocation *call, int width);

/* results.c. A path that is NULL, "-" or such as /dev/stdout is the standard output. */
bool is_standard_output(const char *path);
graft_status check_csv_name(invocation *call, const char *path);
graft_status open_results(invocation *call, const char *path, FILE **stream);
graft_status close_results(invocation *call);

/* A CSV cell that a spreadsheet will not run as a formula. */
void write_cell(FILE *to, const char *text);

/* Prints the object on stdout, and frees it. */
graft_status print_json(invocation *call, json_t *object);

/* scores_json.c. Both give NULL without memory; the first then frees the list and the item. */
json_t *json_appended(json_t *list, json_t *item);
json_t *scores_as_json(const graft_scores *scores);

/* scores_text.c: one line; and the classes, the confusions and the calibration. */
void print_scores(const graft_scores *scores, const char *prefix);
void print_score_tables(const graft_scores *scores);

#endif
