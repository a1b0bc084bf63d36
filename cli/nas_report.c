#include "base/clock.h"
#include "cli/program.h"
#include "report/choice.h"
#include "report/html.h"
#include "report/listing.h"

#include <string.h>
#include <unistd.h>

static const Command command = {
    .name = "nas-report",
    .summary = "show how a search stands",
    .usages = {"DIR [--json | --csv | --html FILE | --watch | --trial N]"},
    .description = "Reads the folder of a running, killed or finished search, and changes nothing in it.",
    .options = {OPTION_JSON, OPTION_CSV, OPTION_HTML, OPTION_WATCH, OPTION_TRIAL, OPTION_HELP, OPTION_VERSION},
    .most_operands = 1,
};

static void print_overview(const RunRecord *record) {
    Buffer text = {0};
    listing_add_warnings(&text, record);
    listing_add_overview(&text, record);
    choice_add_text(&text, record->result);
    listing_add_effects(&text, record);
    listing_add_best(&text, record);
    if (text.size)
        text.bytes[text.size - 1] = '\0';
    print_text(buffer_text(&text));
    buffer_free(&text);
}

static bool watch(RunRecord *record, const char *folder, Error *error) {
    const volatile sig_atomic_t *interrupted = program_catch_signals();
    for (bool first = true; !*interrupted; first = false) {
        fputs(isatty(STDOUT_FILENO) ? "\033[H\033[2J" : first ? "" : "\n", stdout);
        print_overview(record);
        if (fflush(stdout) != 0 || strcmp(record->state, "running") != 0)
            break;
        clock_sleep(2);
        if (!record_update(record, folder, false, error))
            return false;
    }
    return true;
}

static bool print_trial(const Arguments *arguments, const RunRecord *record, Error *error) {
    int64_t number = 0;
    if (!arguments_whole(arguments, OPTION_TRIAL, 1, INT32_MAX, &number, error))
        return false;
    const Trial *trial = history_trial(&record->history, number);
    if (!trial)
        return fail(error, ERROR_INPUT, "%s has no trial %lld; it has finished %s", record->folder.text,
                    (long long)number, label_count(record->history.finished).text);
    json_auto_t *event = journal_fetch(&record->journal, trial->first.place, error);
    if (!event)
        return false;
    Buffer text = {0};
    json_write_pretty(&text, json_object_get(event, "architecture"));
    fputs(buffer_text(&text), stdout);
    buffer_free(&text);
    return true;
}

static bool show(const Arguments *arguments, RunRecord *record, Error *error) {
    if (arguments->given[OPTION_JSON])
        return listing_write_json(stdout, record, error);
    if (arguments->given[OPTION_CSV])
        return listing_write_csv(stdout, record, error);
    if (arguments->given[OPTION_HTML])
        return folder_create_for(arguments->given[OPTION_HTML], error) &&
               html_write(record, arguments->given[OPTION_HTML], error);
    if (arguments->given[OPTION_TRIAL])
        return print_trial(arguments, record, error);
    if (arguments->given[OPTION_WATCH])
        return watch(record, arguments->operands[0], error);
    print_overview(record);
    return true;
}

static bool run(const Arguments *arguments, Console *console, Error *error) {
    (void)console;
    int modes = 0;
    for (int option = 0; option < OPTION_COUNT; option++)
        modes += arguments->given[option] != NULL;
    if (!arguments->operand_count || modes > 1)
        return fail(error, ERROR_INPUT, "a run folder is needed, and at most one option; see --help");
    RunRecord record = {0};
    bool ok = record_update(&record, arguments->operands[0], false, error) && show(arguments, &record, error);
    record_free(&record);
    return ok;
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}
