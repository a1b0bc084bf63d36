#include "base/clock.h"
#include "base/machine.h"
#include "oracle/rank/world.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    MPI_Request request;
    Buffer bytes;
} Sending;

typedef struct {
    World table;
    Sending *sendings;
    size_t count, capacity;
} MpiWorld;

/* MPI's errors end the job, by its default handler, so no call's status needs a look. */

static void retire_sendings(MpiWorld *world) {
    for (size_t i = world->count; i-- > 0;) {
        int done;
        MPI_Test(&world->sendings[i].request, &done, MPI_STATUS_IGNORE);
        if (done) {
            buffer_free(&world->sendings[i].bytes);
            world->sendings[i] = world->sendings[--world->count];
        }
    }
}

/* A message is its body as text, a NUL, and the attachment. */
static bool send(World *table, int rank, const json_t *body, const Buffer *attachment, Error *error) {
    MpiWorld *world = (MpiWorld *)table;
    Buffer bytes = {0};
    json_write(&bytes, body);
    buffer_add(&bytes, "", 1);
    if (attachment)
        buffer_add(&bytes, attachment->bytes, attachment->size);
    if (!body || bytes.failed || bytes.size > INT_MAX ||
        !array_reserve(&world->sendings, &world->capacity, world->count + 1, sizeof(Sending))) {
        buffer_free(&bytes);
        return fail_memory(error);
    }
    Sending *sending = &world->sendings[world->count++];
    sending->bytes = bytes;
    MPI_Isend(bytes.bytes, (int)bytes.size, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &sending->request);
    retire_sendings(world);
    return true;
}

static bool receive(const MPI_Status *status, Inbox *inbox) {
    int size;
    MPI_Get_count(status, MPI_BYTE, &size);
    Message message = {.rank = status->MPI_SOURCE};
    char *bytes = buffer_reserve(&message.attachment, (size_t)size);
    if (bytes) {
        MPI_Recv(bytes, size, MPI_BYTE, message.rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        buffer_commit(&message.attachment, (size_t)size);
        message.body = json_loads(bytes, 0, NULL);
        buffer_drop(&message.attachment, strlen(bytes) + 1);
    }
    inbox_put(inbox, message);
    return !inbox->failed;
}

static void collect(World *table, Inbox *inbox) {
    retire_sendings((MpiWorld *)table);
    /* The first probe only makes progress on a message that has just come; the second finds it. */
    for (int misses = 0, found; misses < 2; misses += !found) {
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
        if (found && !receive(&status, inbox))
            return;
    }
}

static bool is_sending(World *table) {
    retire_sendings((MpiWorld *)table);
    return ((MpiWorld *)table)->count > 0;
}

static bool agree(World *table, uint64_t value) {
    (void)table;
    uint64_t ours[] = {value, ~value}, all[2];
    MPI_Allreduce(ours, all, 2, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    return !(all[0] & all[1]);
}

static void leave(World *table, bool in_order) {
    MpiWorld *world = (MpiWorld *)table;
    for (double end = clock_seconds() + 5; in_order && world->count && clock_seconds() < end; clock_sleep(1e-3))
        retire_sendings(world);
    if (in_order)
        MPI_Finalize();
    for (size_t i = 0; i < world->count; i++)
        buffer_free(&world->sendings[i].bytes);
    free(world->sendings);
    free(world);
}

/* Only Open MPI 4 says in a variable that it has bound the ranks, so this counts their cores. All ranks call it. */
static void warn_of_binding(MPI_Comm node, int rank, const Notifier *notifier) {
    int cores[MACHINE_MOST_CORES];
    cpu_set_t ours, all;
    CPU_ZERO(&ours);
    for (int count = machine_cores(cores); count-- > 0;)
        CPU_SET(cores[count], &ours);
    MPI_Allreduce(&ours, &all, sizeof all, MPI_BYTE, MPI_BOR, node);
    int used = CPU_COUNT(&all), offered = machine_launcher_core_count();
    if (!rank && used < offered)
        notify_warning(notifier, WARNING_WORKERS,
                       "mpirun bound the ranks to %d of this node's %d cores; --bind-to none frees the rest", used,
                       offered);
}

/* Under another MPI's launcher, each process takes itself for a world of one. */
static bool fail_launcher(Launch launch, Error *error) {
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    return fail(error, ERROR_INPUT,
                "the %d processes that were launched cannot find each other. This build uses %.*s: "
                "use that one's mpirun, or srun --mpi=%s",
                launch.count, (int)strcspn(library, ",\n"), library, NAS_SRUN_MPI);
}

bool world_start(Launch launch, World **joined, const Notifier *notifier, Error *error) {
    World table = {.send = send, .collect = collect, .is_sending = is_sending, .agree = agree, .leave = leave};
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &table.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &table.size);
    if (table.size == 1 && launch.count > 1) {
        MPI_Finalize();
        return fail_launcher(launch, error);
    }
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &table.local_rank);
    MPI_Allreduce(&table.rank, &table.node, 1, MPI_INT, MPI_MIN, node);
    if (launch.by_mpirun)
        warn_of_binding(node, table.rank, notifier);
    MPI_Comm_free(&node);
    MpiWorld *world = malloc(sizeof *world);
    if (!world)
        return fail_memory(error);
    *world = (MpiWorld){.table = table};
    *joined = &world->table;
    return true;
}
