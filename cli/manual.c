#include "cli/manual.h"

#include "base/files.h"
#include "run/presets.h"

#include <stdio.h>
#include <string.h>

static const char exit_statuses[] = "0 done, 1 failed, 2 bad usage or input, 75 interrupted and resumable.";

static Path spelling(const Option *option) {
    return path_format("--%s%s%s", option->name, option->value ? " " : "", option->value ? option->value : "");
}

void manual_print_help(const Command *command) {
    printf("%s - %s\n\n", command->name, command->summary);
    for (int i = 0; command->usages[i]; i++)
        printf("%s %s %s\n", i ? "      " : "Usage:", command->name, command->usages[i]);
    printf("\n%s\n\n", command->description);
    for (const OptionId *id = command->options; *id; id++)
        printf("  %-26s%s\n", spelling(&option_table[*id]).text, option_table[*id].help);
    printf("\nExit status: %s\n", exit_statuses);
}

static void print_roff(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    for (const char *at = text; *at; at++)
        printf("%s%s%c", (at == text || at[-1] == '\n') && strchr(".'", *at) ? "\\&" : "", *at == '-' ? "\\" : "", *at);
    fputs(after, stdout);
}

void manual_print_man_page(const Command *command) {
    printf(".TH %s 1 \"\" \"tlbo-nas %s\"\n", command->name, NAS_VERSION);
    print_roff(".SH NAME\n", path_format("%s - %s", command->name, command->summary).text, "\n.SH SYNOPSIS\n");
    for (int i = 0; command->usages[i]; i++) {
        print_roff(i ? ".br\n.B " : ".B ", command->name, "\n");
        print_roff("", command->usages[i], "\n");
    }
    print_roff(".SH DESCRIPTION\n", command->description, "\n.SH OPTIONS\n");
    for (const OptionId *id = command->options; *id; id++) {
        print_roff(".TP\n.B ", spelling(&option_table[*id]).text, "\n");
        print_roff("", option_table[*id].help, "\n");
    }
    print_roff(".SH EXIT STATUS\n", exit_statuses, "\n");
}

static void print_words(OptionId id) {
    const char *value = option_table[id].value;
    if (id == OPTION_CONFIG)
        for (const Embedded *preset = presets; preset->name; preset++)
            printf("%s ", preset->name);
    if (id == OPTION_SET) {
        json_auto_t *settings = settings_fallbacks();
        json_object_del(settings, "base");
        const char *key;
        json_t *ignored;
        json_object_foreach (settings, key, ignored)
            printf("%s= ", key);
    }
    for (const char *at = value; strchr(value, '|') && *at; at++)
        putchar(*at == '|' ? ' ' : *at);
}

/* Where no word fits, bash falls back to file names. */
void manual_print_completion(const Command *command) {
    const char *suffix = command->name + strlen("nas-");
    printf("_nas_%s() {\n    local current=${COMP_WORDS[COMP_CWORD]} words=''\n    case ${COMP_WORDS[COMP_CWORD - 1]} "
           "in\n",
           suffix);
    for (const OptionId *id = command->options; *id; id++)
        if (option_table[*id].value) {
            printf("    --%s) words='", option_table[*id].name);
            print_words(*id);
            printf("' ;;\n");
        }
    printf("    *) [[ $current == -* ]] && words='");
    for (const OptionId *id = command->options; *id; id++)
        printf("--%s ", option_table[*id].name);
    printf("' ;;\n    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
           "    if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null; fi\n}\n"
           "complete -o default -F _nas_%s %s\n",
           suffix, command->name);
}
