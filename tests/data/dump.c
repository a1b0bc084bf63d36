/* dump PATH VALUES [KEY=VALUE...]: loads a data set as the commands do. It writes the values to a file, and prints the
 * rest as JSON. */
#include "data/front_end.h"
#include "data/origins.h"
#include "oracle/rank/site.h"
#include "run/config.h"

#include "base/files.h"

#include <stdio.h>
#include <string.h>

static void say(void *context, WarningKind kind, const char *line) {
    fprintf(context, "%s%s\n", kind == WARNING_NONE ? "" : "warning: ", line);
}

static json_t *describe(const Site *site) {
    const Dataset *data = &site->data;
    json_t *labels = json_array(), *names = task_names_to_json(&data->task), *splits = json_pack("[[][][]]");
    for (size_t i = 0; i < data->count; i++)
        json_array_append_new(labels, json_integer(data->strata[i]));
    json_t *targets = json_array(), *starts = json_array();
    size_t size = task_target_size(&data->task);
    for (size_t i = 0; !head_of(data->task.head)->has_classes && i < data->count * size; i++)
        json_array_append_new(targets,
                              json_real(data->task.scales ? task_value(&data->task, (int)(i % size), data->targets[i])
                                                          : data->targets[i]));
    for (size_t i = 0; data->starts && i < dataset_row_count(data); i++)
        json_array_append_new(starts, json_integer((json_int_t)data->starts[i]));
    for (size_t split = 0; split < SPLIT_COUNT; split++)
        for (size_t i = 0; i < data->splits[split].count; i++)
            json_array_append_new(json_array_get(splits, split), json_integer(data->splits[split].rows[i]));
    json_t *origins = json_array(), *leaked = json_array();
    for (size_t i = 0; i < data->count; i++) {
        json_array_append_new(origins, json_from_text(dataset_origin(data, i).text));
        if (data->leaked[i])
            json_array_append_new(leaked, json_integer((json_int_t)i));
    }
    return json_pack("{so so so sb so so so ss sO so so so so}", "origins", origins, "leaked", leaked, "shape",
                     shape_to_json(data->shape), "floats", data->type == VALUES_FLOAT, "labels", labels, "names", names,
                     "splits", splits, "fingerprint", site_fingerprint(site), "settings", site->settings.values,
                     "targets", targets, "starts", starts, "front_end", front_end_describe(data), "task",
                     task_to_json(&data->task));
}

int main(int count, char **words) {
    Site site = {0};
    Error error = {ERROR_INPUT, "too few arguments"};
    const Dataset *data = &site.data;
    bool ok = count > 2 &&
              config_load(&(ConfigRequest){.assignments = (const char *const *)words + 3,
                                           .assignment_count = (size_t)count - 3},
                          &site.settings, &error) &&
              site_load_data(&site, words[1], &(Notifier){.say = say, .context = stderr}, &error) &&
              file_replace(words[2], data->values, data->value_count * value_size(data->type), &error);
    json_auto_t *description = ok ? describe(&site) : NULL;
    if (ok)
        json_dumpf(description, stdout, 0);
    else
        say(stderr, WARNING_NONE, error.message);
    site_free(&site);
    return ok ? 0 : error_exit_status(&error);
}
