#include "cli/chip_warnings.h"
#include "cli/dry_run.h"
#include "cli/int8_score.h"
#include "cli/layer_table.h"
#include "cli/master.h"
#include "report/choice.h"
#include "report/html.h"
#include "run/result.h"
#include "search/delivery.h"
#include "search/search.h"

#include <stdio.h>

static const Command command = {
    .name = "nas-run",
    .summary = "search a data set for a small network, and train it",
    .usages = {"--data PATH --out DIR [--time DURATION] [--trials N] [OPTION...]"},
    .description =
        "Searches architectures within the limits, trains the best of a few sizes in full, and tests each once.\n"
        "On a folder that holds a run, it resumes that run. It uses every GPU or core, alone or under mpirun or srun.",
    .options = {OPTION_DATA, OPTION_OUT, OPTION_FROM, OPTION_TIME, OPTION_TRIALS, OPTION_WORKERS, OPTION_DRY_RUN,
                OPTION_RETRY_FAILED, COMMON_OPTIONS},
};

typedef struct {
    Console *console;
    int64_t shown_best;
} Display;

static void show_progress(void *context, const Oracle *oracle, SearchPhase phase) {
    Display *display = context;
    double shown_at = display->console->shown_at, limit = oracle_settings(oracle)->search.seconds;
    Progress progress = oracle_progress(oracle);
    int64_t leader = oracle_history(oracle)->leader;
    if (phase == PHASE_SEARCH) {
        master_show_trials(oracle, display->console, leader != display->shown_best, true);
        if (display->console->shown_at != shown_at)
            display->shown_best = leader;
    } else if (phase == PHASE_FINAL && progress.final_epoch && console_wants_progress(display->console, false)) {
        console_progress(display->console, "final training: epoch %lld, %.0f%% done | %s%s",
                         (long long)progress.final_epoch, 100 * progress.final_share,
                         label_seconds(limit == UNSET ? progress.seconds : limit - progress.seconds).text,
                         limit == UNSET ? "" : " left");
    }
}

/* Where the classes are uneven, the accuracy alone says little. */
static void print_recall(const json_t *result) {
    const json_t *recall = json_object_get(result, "recall"), *names = json_object_get(result, "class_names");
    if (!json_array_size(recall) || json_array_size(recall) > 30)
        return;
    Buffer line = {0};
    for (size_t i = 0; i < json_array_size(recall); i++)
        if (json_is_number(json_array_get(recall, i)))
            buffer_printf(&line, "%s%s %.0f%%",
                          line.size ? ", " : "recall: ", json_string_value(json_array_get(names, i)),
                          100 * json_number_value(json_array_get(recall, i)));
    print_text(buffer_text(&line));
    buffer_free(&line);
}

static bool print_winner(const Oracle *oracle, const json_t *result, const Buffer *int8_score, Error *error) {
    const char *folder = oracle_folder(oracle);
    Architecture winner;
    json_auto_t *document = architecture_read_file(path_join(folder, "best.json").text, &winner, error);
    if (!document)
        return false;
    printf("winner: trial %lld (%s done in %s)\n", (long long)json_get_integer(result, "trial"),
           label_count(json_get_integer(result, "trials")).text,
           label_seconds(json_get_number(result, "seconds")).text);
    print_layer_table(&winner, oracle_space(oracle)->limits);
    printf("validation cost: %.4f\n", json_get_number(result, "cost"));
    ResultScore scores[MOST_RESULT_SCORES];
    for (size_t i = 0, count = result_scores(result, scores); i < count; i++)
        printf("%s: %s\n", scores[i].title.text, scores[i].value.text);
    fputs(buffer_text(int8_score), stdout);
    print_recall(result);
    if (json_is_true(json_object_get(result, "refitted")))
        puts("the model was trained anew with the validation examples added, after they had scored it (final.refit)");
    if (result_weights_note(result))
        puts(result_weights_note(result));
    Buffer choice = {0};
    choice_add_text(&choice, result);
    if (choice.size)
        print_text(choice.bytes);
    buffer_free(&choice);
    bool has_model = !oracle_settings(oracle)->oracle.command;
    print_text(path_format("%s: %s", has_model ? "model" : "architecture",
                           path_join(folder, has_model ? "model.safetensors" : "best.json").text)
                   .text);
    print_text(path_format("report: %s", path_join(folder, "report.html").text).text);
    return true;
}

static bool write_report(const char *folder, Error *error) {
    RunRecord record = {0};
    bool ok = record_update(&record, folder, true, error) &&
              html_write(&record, path_join(folder, "report.html").text, error);
    record_free(&record);
    return ok;
}

/* result.json is already there, in case this is cut short. */
static bool conclude(Oracle *oracle, json_t *result, Error *error) {
    Buffer int8_score = {0};
    chip_warn(oracle, result, oracle_notifier(oracle));
    bool ok = int8_score_add(oracle, result, oracle_notifier(oracle), &int8_score, error) &&
              deliver_result(oracle, result, error) && write_report(oracle_folder(oracle), error) &&
              print_winner(oracle, result, &int8_score, error);
    buffer_free(&int8_score);
    fflush(stdout);
    return ok;
}

static bool search(const Arguments *arguments, Oracle *oracle, double started_at, Console *console, Error *error) {
    Scope scope;
    if (!search_settle(oracle, &scope, error))
        return false;
    if (arguments->given[OPTION_DRY_RUN])
        return dry_run(oracle, &scope.sampler, error);
    Display display = {.console = console};
    Search request = {.oracle = oracle,
                      .retry_failed = arguments->given[OPTION_RETRY_FAILED],
                      .progress = show_progress,
                      .context = &display};
    json_auto_t *result = oracle_start(oracle, arguments->given[OPTION_OUT], started_at, error)
                              ? search_run(&request, &scope.sampler, error)
                              : NULL;
    console_end_progress(console);
    return result && conclude(oracle, result, error);
}

static bool run(const Arguments *arguments, Console *console, Error *error) {
    return (arguments->given[OPTION_DRY_RUN] || arguments_need(arguments, OPTION_OUT, error)) &&
           master_run(arguments, console, search, true, error);
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}
