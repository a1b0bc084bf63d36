/* What the files behind include/nas/nas.h share. */
#pragma once

#pragma GCC visibility push(default)
#include <nas/nas.h>
#pragma GCC visibility pop

#include "data/load.h"
#include "nn/predictor.h"
#include "run/config.h"

struct nas_space {
    Space space;
};

struct nas_model {
    Model model;
    Path path;
    nas_listener listener;
    Notifier notifier;    /* to that listener */
    Predictor *predictor; /* the first prediction opens it, which takes far longer than a row does */
};

/* What a call returns: 0, or else -1 with the error in `out`, which may be NULL. */
int api_return(bool ok, const Error *error, nas_error *out);
/* Fails if the argument is NULL. */
#define api_need(argument, error) ((argument) || fail(error, ERROR_INPUT, "`" #argument "` is NULL"))
/* Zeroed memory for a handle, or NULL with the error reported. */
void *api_allocate(size_t bytes, nas_error *out);
/* What a call returns that gives memory to free(): those bytes, or else NULL, with them freed and the error reported.
 */
char *api_return_bytes(bool ok, Buffer *text, Error *error, nas_error *out);
ConfigRequest api_config(const char *config, const char *const *settings);

/* It borrows the listener. */
Notifier api_notifier(const nas_listener *listener);
void api_tell(const nas_listener *listener, nas_message kind, const char *text);
/* Tells whole lines as a result, if there are any, and frees them. */
void api_tell_lines(const nas_listener *listener, Buffer *lines);

/* Checks the caller's data, which the request then borrows. */
bool api_data(const nas_data *data, bool needs_labels, DataRequest *request, Error *error);
