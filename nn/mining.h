/* Hours of normal stream hold few windows that a network takes for an event. After each epoch it hears a sample of
 * them, and the next epoch has the worst in the place of some normal lessons. The session's order is all the state. */
#pragma once

#include "nn/session.h"

/* Does nothing unless the data has windows to mine. */
bool mining_renew(Session *session, Error *error);
