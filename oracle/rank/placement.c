#include "oracle/rank/placement.h"

#include "oracle/rank/estimate.h"

#include <math.h>

/* Up to here, workers that wait for a disk or for the master fill each other's gaps. */
enum { MOST_WORKERS_PER_CORE = 2 };

typedef struct {
    const json_t *hellos;
    json_t *plans;
    const Settings *settings;
    const Notifier *notifier;
    json_t *ranks; /* those of the node at hand */
} Node;

static const json_t *hello_at(const Node *node, size_t local_rank) {
    return json_array_get(node->hellos, (size_t)json_integer_value(json_array_get(node->ranks, local_rank)));
}

static json_t *plan_at(const Node *node, size_t local_rank) {
    return json_array_get(node->plans, (size_t)json_integer_value(json_array_get(node->ranks, local_rank)));
}

static Label identity_of(const json_t *item) {
    return label_json(json_is_object(item) ? json_object_get(item, "uuid") : item);
}

/* Each thing in the ranks' lists named `key` goes to the rank with the fewest so far among those that see it.
 * A plan's list of that name gets positions in the rank's own list. Returns how many things there are. */
static size_t share_out(const Node *node, const char *key) {
    json_auto_t *claims = json_object();
    size_t index;
    json_t *item;
    for (size_t rank = 0; rank < json_array_size(node->ranks); rank++) {
        json_t *share = json_array();
        json_object_set_new(plan_at(node, rank), key, share);
        json_array_foreach (json_object_get(hello_at(node, rank), key), index, item) {
            Label identity = identity_of(item);
            if (!json_object_get(claims, identity.text))
                json_object_set_new_nocheck(claims, identity.text, json_array());
            json_array_append_new(json_object_get(claims, identity.text), json_pack("[OI]", share, (json_int_t)index));
        }
    }
    const char *identity;
    json_t *claimants;
    json_object_foreach (claims, identity, claimants) {
        json_t *poorest = json_array_get(claimants, 0);
        json_array_foreach (claimants, index, item)
            if (json_array_size(json_array_get(item, 0)) < json_array_size(json_array_get(poorest, 0)))
                poorest = item;
        json_array_append(json_array_get(poorest, 0), json_array_get(poorest, 1));
    }
    return json_object_size(claims);
}

static void share_gpus(const Node *node) {
    size_t gpus = share_out(node, "devices"), ranks = json_array_size(node->ranks), without = 0;
    const char *host = json_get_text(hello_at(node, 0), "host");
    for (size_t rank = 0; rank < ranks; rank++) {
        json_t *share = json_object_get(plan_at(node, rank), "devices");
        size_t visible = json_array_size(json_object_get(hello_at(node, rank), "devices"));
        if (!json_array_size(share) && visible) {
            json_array_append_new(share, json_integer((json_int_t)(rank % visible)));
            without++;
        }
    }
    if (without)
        notify_warning(node->notifier, WARNING_WORKERS,
                       "on %s, %zu ranks share %zu GPU%s. Start one rank per GPU or one per node; with "
                       "--gpus-per-task, launch with srun and not mpirun",
                       host, ranks, gpus, gpus == 1 ? "" : "s");
    int64_t granted = json_get_integer(hello_at(node, 0), "slurm_gpus");
    if (granted > (int64_t)gpus)
        notify_warning(node->notifier, WARNING_WORKERS,
                       "Slurm gave %d GPUs on %s, but the ranks see only %zu; the rest stay idle", (int)granted, host,
                       gpus);
}

static int64_t count_workers(const Node *node, size_t rank) {
    const json_t *plan = plan_at(node, rank);
    int64_t gpus = (int64_t)json_array_size(json_object_get(plan, "devices")), asked = node->settings->oracle.workers;
    int64_t cores = json_get_integer(plan, "threads");
    int64_t usual = gpus ? gpus * node->settings->oracle.trials_per_gpu : cores;
    if (gpus && asked != UNSET && (asked < gpus || asked > usual))
        notify_warning(node->notifier, WARNING_WORKERS, "rank %d has %d GPU%s and %d worker%s, so GPUs %s",
                       (int)json_get_integer(plan, "rank"), (int)gpus, gpus == 1 ? "" : "s", (int)asked,
                       asked == 1 ? "" : "s", asked < gpus ? "stay idle" : "are shared");
    if (!gpus && asked != UNSET && asked > MOST_WORKERS_PER_CORE * cores)
        notify_warning(node->notifier, WARNING_WORKERS,
                       "rank %d has %d workers on %d core%s, so each trains more slowly and has less memory. "
                       "Without --workers there is one for each core",
                       (int)json_get_integer(plan, "rank"), (int)asked, (int)cores, cores == 1 ? "" : "s");
    return asked == UNSET ? usual : asked;
}

/* The GPU of one of a rank's workers, or NULL. They take the rank's GPUs in turn. */
static const json_t *gpu_of_worker(const Node *node, size_t rank, size_t worker) {
    const json_t *share = json_object_get(plan_at(node, rank), "devices");
    if (!json_array_size(share))
        return NULL;
    json_int_t position = json_integer_value(json_array_get(share, worker % json_array_size(share)));
    return json_array_get(json_object_get(hello_at(node, rank), "devices"), (size_t)position);
}

static size_t workers_of(const Node *node, size_t rank) {
    return (size_t)json_get_integer(plan_at(node, rank), "workers");
}

static double workers_on(const Node *node, const json_t *gpu) {
    double count = 0;
    for (size_t rank = 0; rank < json_array_size(node->ranks); rank++)
        for (size_t worker = 0; worker < workers_of(node, rank); worker++)
            count +=
                json_equal(json_object_get(gpu_of_worker(node, rank, worker), "uuid"), json_object_get(gpu, "uuid"));
    return count;
}

/* The least that a worker of this rank has of its GPU's memory. */
static double gpu_memory_share(const Node *node, size_t rank) {
    double least = INFINITY, data_bytes = json_get_number(hello_at(node, rank), "data_bytes");
    for (size_t worker = 0; worker < workers_of(node, rank); worker++) {
        const json_t *gpu = gpu_of_worker(node, rank, worker);
        double sharers = workers_on(node, gpu);
        /* One that has it alone needs no estimate: the back end knows what is free. */
        least = fmin(least, sharers > 1 ? estimate_gpu_room_bytes(gpu_traits(gpu), data_bytes, sharers)
                                        : gpu_traits(gpu).memory_bytes);
    }
    return fmax(least, 1);
}

static void plan_node(const Node *node) {
    size_t ranks = json_array_size(node->ranks);
    share_out(node, "cores");
    if (json_is_true(json_object_get(hello_at(node, 0), "on_gpus")))
        share_gpus(node);
    double workers = 0, data_bytes = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        json_t *plan = plan_at(node, rank);
        size_t cores = json_array_size(json_object_get(plan, "cores"));
        json_object_del(plan, "cores");
        /* Where Slurm does not bind tasks, the affinity mask is the whole node, and not what the job was given. */
        size_t granted = (size_t)json_get_integer(hello_at(node, rank), "slurm_cores");
        if (granted && cores > (granted + ranks - 1 - rank) / ranks)
            cores = (granted + ranks - 1 - rank) / ranks;
        json_object_set_new(plan, "threads", json_integer(cores ? (json_int_t)cores : 1));
        json_object_set_new(plan, "workers", json_integer(count_workers(node, rank)));
        workers += json_get_number(plan, "workers");
        data_bytes += json_get_number(hello_at(node, rank), "data_bytes");
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        /* Our trainer keeps its networks on the GPU. A user's worker is told its share of the host. */
        double share = gpu_of_worker(node, rank, 0) && !node->settings->oracle.command
                           ? gpu_memory_share(node, rank)
                           : fmax(json_get_number(hello_at(node, rank), "memory_bytes") - data_bytes, 1) / workers;
        int64_t asked = node->settings->oracle.memory_bytes;
        json_object_set_new(plan_at(node, rank), "memory_bytes",
                            json_integer(asked == UNSET ? (json_int_t)ceil(share) : asked));
    }
}

json_t *placement_plan(const json_t *hellos, const Settings *settings, const Notifier *notifier) {
    Node node = {.hellos = hellos, .plans = json_array(), .settings = settings, .notifier = notifier};
    json_auto_t *nodes = json_object();
    size_t rank;
    json_t *item;
    json_array_foreach (hellos, rank, item) {
        Label name = label_json(json_object_get(item, "node"));
        if (!json_object_get(nodes, name.text))
            json_object_set_new(nodes, name.text, json_array());
        json_array_append_new(json_object_get(nodes, name.text), json_integer((json_int_t)rank));
        json_array_append_new(node.plans, json_pack("{ss si}", "kind", "plan", "rank", (int)rank));
    }
    const char *name;
    json_object_foreach (nodes, name, node.ranks)
        plan_node(&node);
    int64_t workers = 0;
    json_array_foreach (node.plans, rank, item) {
        json_object_set_new(item, "first_worker", json_integer(workers));
        workers += json_get_integer(item, "workers");
    }
    return node.plans;
}

void placement_describe(const json_t *hellos, const json_t *plans, const Notifier *notifier) {
    enum { MOST_LINES = 16 };
    size_t ranks = json_array_size(plans), index;
    for (size_t rank = 0; rank < ranks && rank < MOST_LINES; rank++) {
        const json_t *hello = json_array_get(hellos, rank), *plan = json_array_get(plans, rank), *position;
        const json_t *devices = json_object_get(hello, "devices");
        Buffer where = {0};
        json_array_foreach (json_object_get(plan, "devices"), index, position) {
            const json_t *device = json_array_get(devices, (size_t)json_integer_value(position));
            buffer_printf(&where, "%sGPU %d (%s, %s)", index ? ", " : "", (int)json_integer_value(position),
                          json_get_text(device, "name"), json_get_text(device, "uuid"));
        }
        int cores = (int)json_get_integer(plan, "threads"), workers = (int)json_get_integer(plan, "workers");
        if (!where.size)
            buffer_printf(&where, "%d core%s%s%s", cores, cores == 1 ? "" : "s", json_array_size(devices) ? ", " : "",
                          json_get_text(json_array_get(devices, 0), "name"));
        notify(notifier, "rank %zu on %s: %d worker%s on %s", rank, json_get_text(hello, "host"), workers,
               workers == 1 ? "" : "s", buffer_text(&where));
        buffer_free(&where);
    }
    if (ranks > MOST_LINES)
        notify(notifier, "and %zu more ranks, which the journal's start event lists", ranks - MOST_LINES);
}
