#include "api/master.h"

#include "base/clock.h"
#include "base/warnings.h"
#include "oracle/rank/rank.h"
#include "search/situation.h"

#include <math.h>
#include <stdlib.h>

static void say(void *context, WarningKind kind, const char *line) {
    Master *master = context;
    Notifier notifier = api_notifier(&master->listener);
    warnings_hear(&master->early_warnings, kind, line);
    notify_warning(&notifier, kind, "%s", line);
}

static const char *list_labels(const char *const *names, Buffer *setting) {
    json_auto_t *list = json_array();
    for (; *names; names++)
        json_array_append_new(list, json_from_text(*names));
    buffer_add_text(setting, "data.label=");
    json_write(setting, list);
    return buffer_text(setting);
}

/* Arrays say what settings have to say of files. The caller's own come later, and win. The caller frees the list. */
static const char **settings_for(const nas_data *data, const char *const *given, Buffer *of_labels) {
    size_t count = api_config(NULL, given).assignment_count;
    const char **list = calloc(count + 4, sizeof *list), **end = list;
    if (list && data && data->examples) {
        bool several = data->values && data->class_names;
        if (data->values || data->classes)
            *end++ = several ? "data.task=values" : data->values ? "data.task=regression" : "data.task=classification";
        if (several)
            *end++ = list_labels(data->class_names, of_labels);
        else if ((data->values || data->classes) && data->type == NAS_COLUMN)
            *end++ = "data.label=label";
        if (data->groups)
            *end++ = "data.group=groups";
    }
    for (size_t i = 0; list && i < count; i++)
        end[i] = given[i];
    return list;
}

bool master_open(Master *master, const nas_data *data, const char *folder, const nas_search_options *options,
                 Error *error) {
    master->started_at = clock_seconds();
    master->listener = options->listener;
    const volatile sig_atomic_t *stop = options->listener.stop;
    DataRequest given = {0};
    World *world;
    if (world_is_spare_task())
        return true;
    if ((data && !api_data(data, true, &given, error)) ||
        !world_join(&world, &(Notifier){.say = say, .context = master, .interrupted = stop}, error))
        return false;
    if (world && world->rank)
        return rank_serve_and_leave(world, stop, error);
    Buffer of_labels = {0};
    const char **settings = settings_for(data, options->settings, &of_labels);
    OracleRequest request = {.config = api_config(options->config, settings),
                             .data = given.path,
                             .arrays = given.arrays,
                             .world = world,
                             .notifier = api_notifier(&master->listener),
                             .warnings = master->early_warnings,
                             .interrupted = stop,
                             .needs_budget = master->needs_budget};
    request.config.folder = folder;
    request.config.from = options->from;
    bool ok = settings ? oracle_prepare(&master->oracle, &request, error) : fail_memory(error);
    free(settings);
    buffer_free(&of_labels);
    /* The signal may have hit the search for devices too, so neither its result nor its failure is to be believed. */
    return stop && *stop ? fail(error, ERROR_INTERRUPTED, "interrupted") : ok;
}

bool master_close(Master *master, bool ok, Error *error) {
    oracle_close(master->oracle, ok ? NULL : error);
    json_decref(master->early_warnings);
    if (!ok && master->oracle && error->kind == ERROR_INTERRUPTED) {
        Error cause = *error;
        error_set(error, cause.kind, "%s; the same command resumes the run", cause.message);
    }
    return ok;
}

bool master_is_due(Master *master) {
    bool due = master->listener.hear && clock_seconds() >= master->told_at + 0.1;
    master->told_at = due ? clock_seconds() : master->told_at;
    return due;
}

void master_tell(const Master *master, nas_message kind, double done, const char *text) {
    if (master->listener.done)
        *master->listener.done = fmin(fmax(done, 0), 1);
    api_tell(&master->listener, kind, text);
}

void master_tell_trials(Master *master) {
    if (!master_is_due(master))
        return;
    const Oracle *oracle = master->oracle;
    const History *history = oracle_history(oracle);
    const Settings *settings = oracle_settings(oracle);
    const Trial *best = history_trial(history, history->leader);
    int64_t failed = 0;
    for (int status = 0; status < STATUS_COUNT; status++)
        failed += status_is_failure((Status)status) ? history->status_counts[status] : 0;
    Buffer line = {0};
    buffer_printf(&line, "trials %s", label_count(history->finished).text);
    if (master->needs_budget && settings->search.trials != UNSET)
        buffer_printf(&line, " of %s", label_count(settings->search.trials).text);
    if (failed)
        buffer_printf(&line, " (%s failed)", label_count(failed).text);
    if (best)
        buffer_printf(&line, " | best %.4f", trial_longest(best)->cost);
    if (best && !isnan(trial_longest(best)->score))
        buffer_printf(&line, ", %s%s",
                      head_score(history->head).is_share ? ""
                                                         : path_format("%s ", head_score(history->head).title).text,
                      head_label_score(history->head, trial_longest(best)->score, 1).text);
    if (best && best->parameters)
        buffer_printf(&line, ", %s parameters", label_count(best->parameters).text);
    Progress progress = oracle_progress(oracle);
    Situation situation = situation_of(oracle);
    int64_t answered = progress.proposals - (int64_t)oracle_open_work(oracle);
    double left = master->needs_budget ? situation_seconds_left(&situation, answered) : INFINITY;
    buffer_printf(&line, " | %s%s", label_seconds(isfinite(left) ? left : progress.seconds).text,
                  isfinite(left) ? " left" : "");
    bool news = master->needs_budget && history->leader != master->told_leader;
    double done = isfinite(left)                ? progress.seconds / (progress.seconds + left)
                  : settings->search.trials > 0 ? (double)history->finished / (double)settings->search.trials
                                                : 0;
    master_tell(master, news ? NAS_NEW_BEST : NAS_PROGRESS, done, buffer_text(&line));
    master->told_leader = history->leader;
    buffer_free(&line);
}
