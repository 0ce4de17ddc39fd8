/* --help, from the commands and the library's table of settings. */
#include <string.h>

#include "host/cli/cli.h"

enum { HELP_COLUMN = 32, LINE_WIDTH = 100 };

void print_overview(FILE *to, const command *const *commands)
{
    fputs("graft trains classifiers and embeddings from few labels and many unlabelled "
          "rows.\n\nCommands:\n",
          to);
    for (; *commands; commands++)
        fprintf(to, "  %-9s %s\n", (*commands)->name, (*commands)->summary);
    fputs("\nExamples:\n"
          "  graft train tickets.csv -o model.h5\n"
          "  graft predict model.h5 new.csv\n"
          "\n`graft COMMAND --help` has each command's flags; `graft --version` the version.\n",
          to);
}

const flag *flag_named(const flag *list, const char *name)
{
    while (list && list->name && strcmp(list->name, name) != 0)
        list++;
    return list && list->name ? list : NULL;
}

static void print_flag(const char *name, const char *argument, const char *help)
{
    int column = printf("  --%s%s%s", name, argument ? " " : "", argument ? argument : "");
    for (const char *word = help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, word);
        word += length;
    }
    putchar('\n');
}

static void print_setting(const graft_setting *setting)
{
    const char *evolve = graft_setting_default(setting->name, "default", "evolve");
    const char *cotrain = graft_setting_default(setting->name, "default", "cotrain");
    char help[512];
    if (evolve && cotrain && strcmp(evolve, cotrain) != 0)
        snprintf(help, sizeof help, "%s (default: evolve %s, cotrain %s)", setting->help, evolve,
                 cotrain);
    else if (evolve || cotrain)
        snprintf(help, sizeof help, "%s (default: %s)", setting->help, evolve ? evolve : cotrain);
    else
        snprintf(help, sizeof help, "%s", setting->help);
    print_flag(setting->name, setting->argument, help);
}

void print_help(const command *of)
{
    printf("Usage: graft %s %s\n\n%s.\n", of->name, of->usage, of->summary);
    if (strstr(of->usage, "DATA"))
        puts("DATA is a folder; a file of CSV, TSV, JSON Lines, plain text, fastText or svmlight, "
             "gzipped or not;\n- for such text on the standard input; a .npy, .mat, .h5ad or "
             ".h5mu file; or a prepared corpus.");
    for (int i = 0, column = 0; of->operand_at && of->operand_at(i); i++) {
        column += printf("%s %s", i ? "" : "Operations:", of->operand_at(i));
        if (column > LINE_WIDTH - 20 || !of->operand_at(i + 1))
            column = printf("\n") - 1;
    }
    printf("\nExamples:\n%s\nFlags:\n", of->examples);
    for (flag_id id = 0; id < FLAG_COUNT; id++)
        if (of->flags >> id & 1)
            print_flag(flags[id].name, flags[id].argument, flags[id].help);
    for (const flag *own = of->own_meanings; own && own->name; own++)
        print_flag(own->name, own->argument, own->help);
    const char *section = "";
    const graft_setting *setting;
    for (int i = 0; (setting = graft_setting_at(i)); i++) {
        if (!of->takes(setting) || flag_named(of->own_meanings, setting->name))
            continue;
        if (strcmp(section, setting->section) != 0)
            printf("\n%s:\n", section = setting->section);
        print_setting(setting);
    }
}
