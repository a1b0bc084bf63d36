#include "oracle/rank/rank.h"

#include "base/clock.h"
#include "base/machine.h"
#include "oracle/rank/pool.h"

/* A rank that waits for a job has idle workers, but the master answers a report at once, while pauses are short. */
#define LONGEST_PAUSE_SECONDS 5e-3

typedef struct {
    World *world;
    Site site;
    Pool pool;
    Inbox inbox, outbox;
    const volatile sig_atomic_t *interrupted;
    bool starting, broken, stopped;
    double busy_at;
} Rank;

static bool prepare(Rank *rank, const json_t *setup, Error *error) {
    const Notifier silent = {.interrupted = rank->interrupted};
    const char *data = json_string_value(json_object_get(setup, "data"));
    if (!settings_from_values(json_object_get(setup, "settings"), &rank->site.settings, error) ||
        !site_find_devices(&rank->site, rank->world->local_rank, &silent, error) ||
        !site_load_data(&rank->site, data, &silent, error))
        return false;
    json_t *hello = site_hello(&rank->site);
    json_object_set_new(hello, "node", json_integer(rank->world->node));
    inbox_put(&rank->outbox, (Message){.body = hello});
    return true;
}

static bool obey(Rank *rank, Message message, Error *error) {
    rank->stopped |= message_is(&message, "stop");
    bool ok = true, heeded = !rank->stopped && !rank->broken;
    if (heeded && message_is(&message, "setup")) {
        rank->site.resumption.stored = message.attachment;
        message.attachment = (Buffer){0};
        ok = prepare(rank, message.body, error);
    } else if (heeded && message_is(&message, "plan")) {
        rank->starting = true;
        ok = pool_open(&rank->pool, &rank->site, message.body, &rank->outbox, error);
    } else if (heeded) {
        return pool_obey(&rank->pool, message, error);
    }
    message_free(&message);
    return ok;
}

static bool work(Rank *rank, Error *error) {
    rank->world->collect(rank->world, &rank->inbox);
    for (Message message; inbox_take(&rank->inbox, &message); rank->busy_at = clock_seconds())
        if (!obey(rank, message, error))
            return false;
    bool ready = false;
    if (!pool_wait(&rank->pool, world_pause_seconds(clock_seconds() - rank->busy_at, LONGEST_PAUSE_SECONDS), NULL, 0,
                   error) ||
        (rank->starting && !pool_check_ready(&rank->pool, &ready, error)))
        return false;
    if (ready) {
        inbox_put(&rank->outbox, (Message){.body = json_pack("{ss}", "kind", "ready")});
        rank->starting = false;
    }
    return !rank->inbox.failed || fail_memory(error);
}

static bool send_outbox(Rank *rank) {
    Error error;
    bool ok = true;
    for (Message message; inbox_take(&rank->outbox, &message); message_free(&message)) {
        ok &= rank->world->send(rank->world, 0, message.body, &message.attachment, &error);
        rank->busy_at = clock_seconds();
    }
    return ok;
}

static bool serve(World *world, const volatile sig_atomic_t *interrupted) {
    Rank rank = {.world = world, .interrupted = interrupted, .busy_at = clock_seconds()};
    bool connected = true;
    while (connected && !rank.stopped) {
        Error error;
        bool ok = work(&rank, &error) && (!*interrupted || fail(&error, ERROR_INTERRUPTED, "interrupted"));
        connected = send_outbox(&rank);
        if (ok || rank.broken)
            continue;
        error_add_place(&error, "rank %d on %s", world->rank, machine_name().text);
        inbox_put(&rank.outbox, (Message){.body = message_of_error("broken", &error)});
        connected = connected && send_outbox(&rank);
        pool_close(&rank.pool);
        rank.broken = true;
        rank.starting = false;
    }
    pool_close(&rank.pool);
    inbox_put(&rank.outbox, (Message){.body = json_pack("{ss}", "kind", "bye")});
    connected = connected && send_outbox(&rank);
    site_free(&rank.site);
    inbox_free(&rank.inbox);
    inbox_free(&rank.outbox);
    return connected;
}

bool rank_serve_and_leave(World *world, const volatile sig_atomic_t *interrupted, Error *error) {
    bool in_order = serve(world, interrupted);
    world->leave(world, in_order);
    return in_order || fail(error, ERROR_FAILED, "cannot reach rank 0");
}

bool ranks_dismiss(World *world, double seconds, Inbox *inbox) {
    json_auto_t *stop = json_pack("{ss}", "kind", "stop");
    Error error;
    for (int rank = 1; rank < world->size; rank++)
        if (!world->send(world, rank, stop, NULL, &error))
            return false;
    int remaining = world->size - 1;
    size_t seen = inbox->end;
    for (double end = clock_seconds() + seconds; remaining && clock_seconds() < end; clock_sleep(1e-3))
        for (world->collect(world, inbox); seen < inbox->end; seen++)
            remaining -= message_is(&inbox->items[seen], "bye");
    return !remaining;
}
