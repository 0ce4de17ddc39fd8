#include "host/cli/cli.h"

static graft_status run(invocation *call)
{
    TRY(load_model_and_data(call, GRAFT_ROWS_TEST));
    TRY(graft_evaluate(call->context, call->model, call->data, &call->scores));
    if (call->values[FLAG_JSON])
        return print_json(call, scores_as_json(call->scores));
    print_scores(call->scores, "");
    print_score_tables(call->scores);
    return GRAFT_OK;
}

const command eval_command = {
    .name = "eval",
    .usage = "MODEL DATA...",
    .summary = "Score a model on labelled rows",
    .examples = "  graft eval model.h5 test.csv\n"
                "  graft eval model.h5 news-test/ --json\n",
    .flags = 1 << FLAG_JSON | 1 << FLAG_QUIET,
    .takes = takes_model_settings,
    .fewest_operands = 2,
    .run = run,
};
