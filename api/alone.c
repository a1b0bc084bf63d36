/* libnas.so runs on one machine and leaves MPI to its caller. The commands link oracle/rank/world.c instead. */
#include "oracle/rank/world.h"

bool world_is_spare_task(void) {
    return false;
}

bool world_join(World **world, const Notifier *notifier, Error *error) {
    (void)notifier, (void)error;
    *world = NULL;
    return true;
}
