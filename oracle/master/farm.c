#include "oracle/master/farm.h"

#include "base/clock.h"
#include "oracle/rank/placement.h"
#include "oracle/rank/rank.h"

#include <math.h>
#include <stdlib.h>

#define LONGEST_PAUSE_SECONDS 4e-3
#define MOST_START_SECONDS 300.0
/* For the other ranks to save their trainings and answer a stop. */
#define FAREWELL_SECONDS 30.0
/* These two are all that workers or ranks which stand still may add to a run's time. */
#define MOST_STILL_SECONDS 4.0
#define LATE_FAREWELL_SECONDS 2.0

static int rank_count(const Farm *farm) {
    return farm->world ? farm->world->size : 1;
}

double farm_lost_seconds(const Farm *farm) {
    return farm->earlier_still_seconds + (farm->still_seconds > 2 * ALIVE_SECONDS ? farm->still_seconds : 0);
}

static bool has_given_up(const Farm *farm) {
    return farm->due_at && clock_seconds() >= farm->due_at && farm->still_seconds >= MOST_STILL_SECONDS;
}

static bool watch_for_life(Farm *farm, double waited_seconds, Error *error) {
    farm->still_seconds += farm->due_at ? waited_seconds : 0;
    for (size_t i = farm->inbox.first; i < farm->inbox.end; i++)
        if (message_is(&farm->inbox.items[i], "alive")) {
            farm->earlier_still_seconds = farm_lost_seconds(farm);
            farm->still_seconds = 0;
        }
    return !has_given_up(farm) ||
           fail(error, ERROR_INTERRUPTED, "search.time is spent, and the workers have stood still for %s",
                label_seconds(farm->still_seconds).text);
}

bool farm_wait(Farm *farm, double seconds, struct pollfd *extra, size_t extra_count, Error *error) {
    double began = clock_seconds();
    bool alone = rank_count(farm) == 1, woken = false;
    for (double now = began, end = now + seconds; !woken; now = clock_seconds()) {
        double pause =
            alone ? end - now : fmin(end - now, world_pause_seconds(now - farm->heard_at, LONGEST_PAUSE_SECONDS));
        if (!pool_wait(&farm->pool, farm->inbox.end ? 0 : pause, extra, extra_count, error))
            return false;
        if (!alone)
            farm->world->collect(farm->world, &farm->inbox);
        woken = alone || farm->inbox.end || *farm->interrupted || clock_seconds() >= end;
        for (size_t i = 0; i < extra_count; i++)
            woken |= extra[i].revents != 0;
    }
    if (farm->inbox.end)
        farm->heard_at = clock_seconds();
    /* It oversleeps if the whole job is suspended. */
    return (!farm->inbox.failed || fail_memory(error)) &&
           watch_for_life(farm, fmin(clock_seconds() - began, seconds), error);
}

/* Waits a moment during the start. Hellos are kept, "ready" is counted, and logs stay in `later`. */
static bool hear_ranks(Farm *farm, int *heard, Inbox *later, Error *error) {
    if (!farm_wait(farm, 0.01, NULL, 0, error))
        return false;
    bool ok = !*farm->interrupted || fail(error, ERROR_INTERRUPTED, "interrupted");
    for (Message message; ok && inbox_take(&farm->inbox, &message);) {
        ok = message_check(&message, error);
        *heard += message_is(&message, "hello") || message_is(&message, "ready");
        if (message_is(&message, "hello"))
            json_array_set(farm->hellos, (size_t)message.rank, message.body);
        if (later && message_is(&message, "log"))
            inbox_put(later, message);
        else
            message_free(&message);
    }
    return ok;
}

static bool check_agreement(Farm *farm, Error *error) {
    static const char *const keys[] = {"version", "fingerprint"}, *const names[] = {"another version of the program",
                                                                                    "other data"};
    const json_t *own = json_array_get(farm->hellos, 0);
    Path lacking_bf16 = {{0}};
    for (int rank = rank_count(farm) - 1; rank >= 0; rank--) {
        const json_t *hello = json_array_get(farm->hellos, (size_t)rank);
        Path place = path_format("rank %d on %s", rank, json_get_text(hello, "host"));
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (!json_equal(json_object_get(hello, keys[i]), json_object_get(own, keys[i])))
                return fail(error, ERROR_INPUT, "%s has %s than rank 0: %s, not %s", place.text, names[i],
                            json_get_text(hello, keys[i]), json_get_text(own, keys[i]));
        if (!json_is_true(json_object_get(hello, "bf16")))
            lacking_bf16 = place;
    }
    return site_settle_precision(&farm->site, lacking_bf16.text[0] ? lacking_bf16.text : NULL, farm->notifier, error);
}

static bool locate_workers(Farm *farm, Error *error) {
    farm->plans = placement_plan(farm->hellos, &farm->site.settings, farm->notifier);
    size_t capacity = 0;
    for (int rank = 0; rank < rank_count(farm); rank++) {
        const json_t *plan = json_array_get(farm->plans, (size_t)rank);
        int workers = (int)json_get_integer(plan, "workers");
        int devices = (int)fmax((double)json_array_size(json_object_get(plan, "devices")), 1);
        if (!workers ||
            !array_reserve(&farm->locations, &capacity, (size_t)farm->workers + (size_t)workers, sizeof(Location)))
            return fail_memory(error);
        for (int i = 0; i < workers; i++)
            farm->locations[farm->workers++] =
                (Location){.rank = rank,
                           .device = i % devices,
                           .devices = devices,
                           .node = (int)json_get_integer(json_array_get(farm->hellos, (size_t)rank), "node"),
                           .threads = (int)json_get_integer(plan, "threads")};
    }
    placement_describe(farm->hellos, farm->plans, farm->notifier);
    return true;
}

static bool name_own_rank(const Farm *farm, Error *error) {
    return rank_count(farm) > 1 ? fail_at(error, "rank 0") : false;
}

static bool send_setup(Farm *farm, const char *data_path, Error *error) {
    json_auto_t *setup =
        json_pack("{ss sO ss?}", "kind", "setup", "settings", farm->site.settings.values, "data", data_path);
    if (!setup && (rank_count(farm) > 1 || farm->site.settings.oracle.command))
        return fail(error, ERROR_INPUT, "--data: the path is not valid UTF-8, so it cannot be passed on");
    for (int rank = 1; rank < rank_count(farm); rank++)
        if (!farm->world->send(farm->world, rank, setup, &farm->site.resumption.stored, error))
            return false;
    return true;
}

bool farm_prepare(Farm *farm, const char *data_path, Error *error) {
    if (!site_find_devices(&farm->site, 0, farm->notifier, error))
        return name_own_rank(farm, error);
    /* The other ranks load the data meanwhile, unless their back end depends on it. */
    bool undecided = farm->site.may_leave_gpus;
    if (!undecided && !send_setup(farm, data_path, error))
        return false;
    if (!site_load_data(&farm->site, data_path, farm->notifier, error))
        return name_own_rank(farm, error);
    if (undecided && !send_setup(farm, data_path, error))
        return false;
    farm->hellos = json_pack("[o]", site_hello(&farm->site));
    json_object_set_new(json_array_get(farm->hellos, 0), "node", json_integer(0));
    for (int rank = 1; rank < rank_count(farm); rank++)
        json_array_append_new(farm->hellos, json_null());
    for (int heard = 1; heard < rank_count(farm);)
        if (!hear_ranks(farm, &heard, NULL, error))
            return false;
    return check_agreement(farm, error) && locate_workers(farm, error);
}

bool farm_start(Farm *farm, Error *error) {
    for (int rank = 1; rank < rank_count(farm); rank++)
        if (!farm->world->send(farm->world, rank, json_array_get(farm->plans, (size_t)rank), NULL, error))
            return false;
    if (!pool_open(&farm->pool, &farm->site, json_array_get(farm->plans, 0), &farm->inbox, error))
        return name_own_rank(farm, error);
    Inbox logs = {0};
    bool ok = true, ready = false;
    int heard = 1;
    for (double end = clock_seconds() + MOST_START_SECONDS; ok && (!ready || heard < rank_count(farm));)
        ok = hear_ranks(farm, &heard, &logs, error) &&
             (pool_check_ready(&farm->pool, &ready, error) || name_own_rank(farm, error)) &&
             (clock_seconds() < end ||
              fail(error, ERROR_FAILED, "the workers of %d of %d ranks did not start within %s",
                   rank_count(farm) - heard + !ready, rank_count(farm), label_seconds(MOST_START_SECONDS).text));
    inbox_free(&farm->inbox);
    farm->inbox = logs;
    farm->still_seconds = farm->earlier_still_seconds = 0; /* they may have been waiting for a disk or a driver */
    return ok;
}

bool farm_send(Farm *farm, json_t *body, const Buffer *attachment, Error *error) {
    if (!body)
        return fail_memory(error);
    int rank = farm->locations[json_get_integer(body, "worker")].rank;
    farm->heard_at = clock_seconds();
    if (rank)
        return farm->world->send(farm->world, rank, body, attachment, error);
    Message message = {.body = json_incref(body)};
    if (attachment && attachment->size)
        buffer_add(&message.attachment, attachment->bytes, attachment->size);
    return pool_obey(&farm->pool, message, error);
}

bool farm_cancel(Farm *farm, int worker, Error *error) {
    json_auto_t *body = json_pack("{ss si}", "kind", "cancel", "worker", worker);
    return farm_send(farm, body, NULL, error);
}

json_t *farm_describe(const Farm *farm) {
    json_t *ranks = json_array();
    for (size_t rank = 0; rank < json_array_size(farm->plans); rank++) {
        const json_t *hello = json_array_get(farm->hellos, rank), *plan = json_array_get(farm->plans, rank), *position;
        json_t *visible = json_object_get(hello, "devices"),
               *used = json_object_get(plan, "devices") ? json_array() : json_incref(visible);
        size_t index;
        json_array_foreach (json_object_get(plan, "devices"), index, position)
            json_array_append(used, json_array_get(visible, (size_t)json_integer_value(position)));
        json_array_append_new(ranks, json_pack("{si sO sO sO sO so}", "rank", (int)rank, "host",
                                               json_object_get(hello, "host"), "first_worker",
                                               json_object_get(plan, "first_worker"), "workers",
                                               json_object_get(plan, "workers"), "cores",
                                               json_object_get(plan, "threads"), "devices", used));
    }
    return ranks;
}

void farm_stop(Farm *farm) {
    bool given_up = !farm->stopped && has_given_up(farm);
    /* A training that went on in order to save would find its time spent, and cut its schedule short. */
    for (int worker = 0; given_up && worker < farm->workers; worker++)
        farm_cancel(farm, worker, &(Error){0});
    pool_close(&farm->pool);
    if (farm->world && !farm->stopped)
        farm->in_order = ranks_dismiss(farm->world, given_up ? LATE_FAREWELL_SECONDS : FAREWELL_SECONDS, &farm->inbox);
    farm->stopped = true;
}

void farm_free(Farm *farm) {
    farm_stop(farm);
    if (farm->world)
        farm->world->leave(farm->world, farm->in_order);
    inbox_free(&farm->inbox);
    site_free(&farm->site);
    json_decref(farm->hellos);
    json_decref(farm->plans);
    free(farm->locations);
}

int farm_sharers(const Farm *farm, int trainings) {
    for (int sharers = 1;; sharers++) {
        int64_t placed = 0;
        for (size_t rank = 0; rank < json_array_size(farm->plans); rank++) {
            int64_t workers = json_get_integer(json_array_get(farm->plans, rank), "workers");
            placed += workers < sharers ? workers : sharers;
        }
        if (placed >= trainings || placed == farm->workers)
            return sharers;
    }
}
