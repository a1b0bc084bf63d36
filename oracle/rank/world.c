/* Tells from the environment how this process was launched. NAS_SRUN_MPI is the `srun --mpi=` that suits our MPI. */
#include "oracle/rank/world.h"

#include "base/machine.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Within a Slurm job an mpirun's ranks have a step's variables too, so its own come first. */
static bool by_mpirun(void) {
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("MPI_LOCALNRANKS") ||
           (getenv("PMI_SIZE") && !getenv("SLURM_STEP_NUM_TASKS"));
}

/* The shell of `srun --pty bash` has the variables of a task among others, but a command that is typed into it has no
 * peers. Unlike a task or its script, such a command has a process group of its own, and a terminal. */
static bool typed_into_srun(void) {
    if (!getenv("SLURM_PTY_PORT") || getpgrp() == machine_variable("SLURM_TASK_PID"))
        return false;
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    return terminal >= 0 && close(terminal) == 0;
}

/* Open MPI aborts under a plug-in that it was not built for, so this has to be known before MPI starts. */
static bool can_join(void) {
    bool speaks_pmi = strncmp(NAS_SRUN_MPI, "pmix", 4) != 0;
    return by_mpirun() || (!typed_into_srun() && (getenv("PMIX_RANK") || (speaks_pmi && getenv("PMI_SIZE"))));
}

static int launched_count(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (getenv(names[i]))
            return machine_variable(names[i]);
    return 1;
}

bool world_is_spare_task(void) {
    return getenv("SLURM_PTY_PORT") && machine_variable("SLURM_PROCID") > 0 && !can_join();
}

#ifdef NAS_HAS_MPI
bool world_is_offered(void) {
    return can_join() && launched_count() > 1;
}

static bool run_alone(const Notifier *notifier, Error *error) {
    int step_tasks = getenv("SLURM_PTY_PORT") ? 0 : machine_variable("SLURM_STEP_NUM_TASKS");
    if (step_tasks > 1)
        return fail(error, ERROR_INPUT, "srun started %d tasks that cannot form one MPI world: use srun --mpi=%s",
                    step_tasks, NAS_SRUN_MPI);
    if (step_tasks == 1)
        notify(notifier, "running alone: srun needs --mpi=%s to start several ranks", NAS_SRUN_MPI);
    else if (machine_variable("SLURM_NTASKS") > 1)
        notify_warning(notifier, WARNING_WORKERS,
                       "this job has %d tasks, but only this one process runs: start it with srun --mpi=%s",
                       machine_variable("SLURM_NTASKS"), NAS_SRUN_MPI);
    return true;
}

bool world_join(World **world, const Notifier *notifier, Error *error) {
    *world = NULL;
    if (!can_join())
        return run_alone(notifier, error);
    Launch launch = {.count = launched_count(), .by_mpirun = by_mpirun()};
    return world_start(launch, world, notifier, error);
}
#else
bool world_is_offered(void) {
    return false;
}

bool world_join(World **world, const Notifier *notifier, Error *error) {
    (void)notifier;
    *world = NULL;
    return launched_count() == 1 || (getenv("SLURM_PTY_PORT") && !can_join()) ||
           fail(error, ERROR_INPUT, "%d processes were launched, but this build was made without MPI: launch one",
                launched_count());
}
#endif
