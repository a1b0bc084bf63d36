#include "api/master.h"
#include "base/clock.h"
#include "oracle/protocols/requests.h"

#include <math.h>
#include <stdlib.h>

struct nas_oracle {
    Master master;
    Requests requests;
    nas_space space; /* a view of the oracle's */
    Buffer answer;
    Error failure; /* once it has failed, it stays so */
};

nas_oracle *nas_oracle_start(const nas_data *data, const char *folder, const nas_search_options *options,
                             nas_error *out) {
    nas_oracle *handle = api_allocate(sizeof *handle, out);
    if (!handle)
        return NULL;
    Error error;
    Master *master = &handle->master;
    if (!api_need(folder, &error) ||
        !master_open(master, data, folder, options ? options : &(nas_search_options){0}, &error) ||
        !oracle_start(master->oracle, folder, master->started_at, &error)) {
        api_return(false, &error, out);
        nas_oracle_close(handle);
        return NULL;
    }
    handle->requests.oracle = handle->master.oracle;
    handle->space.space = *oracle_space(handle->master.oracle);
    return handle;
}

nas_oracle *nas_oracle_open(const char *data, const char *folder, const char *config, const char *const *settings,
                            nas_error *out) {
    return nas_oracle_start(data ? &(nas_data){.path = data} : NULL, folder,
                            &(nas_search_options){.config = config, .settings = settings}, out);
}

void nas_oracle_close(nas_oracle *handle) {
    if (!handle)
        return;
    master_close(&handle->master, !handle->failure.kind, &handle->failure);
    requests_free(&handle->requests);
    buffer_free(&handle->answer);
    free(handle);
}

const nas_space *nas_oracle_space(const nas_oracle *handle) {
    return &handle->space;
}

size_t nas_oracle_workers(const nas_oracle *handle) {
    return (size_t)oracle_resources(handle->master.oracle).workers;
}

static int give_up(nas_oracle *handle, const Error *error, nas_error *out) {
    if (!handle->failure.kind)
        handle->failure = *error;
    return api_return(false, &handle->failure, out);
}

int nas_oracle_submit(nas_oracle *handle, uint64_t id, const double *genes, nas_error *out) {
    Error error;
    const Space *space = oracle_space(handle->master.oracle);
    if (!space_check_genes(space, genes, (size_t)space->genes, &error))
        return api_return(false, &error, out);
    bool ok = !handle->failure.kind &&
              requests_submit(&handle->requests, json_integer((json_int_t)id), genes, NULL, NULL, &error) &&
              oracle_work(handle->master.oracle, 0, NULL, 0, &error);
    return ok ? 0 : give_up(handle, &error, out);
}

int nas_oracle_wait(nas_oracle *handle, double seconds, uint64_t *id, double *cost, nas_error *out) {
    Error error;
    json_auto_t *answer = NULL;
    double end = seconds < 0 ? INFINITY : clock_seconds() + seconds;
    buffer_free(&handle->answer);
    for (bool first = true; !answer && requests_open(&handle->requests) && (first || clock_seconds() < end);
         first = false)
        if (handle->failure.kind || !oracle_work(handle->master.oracle, end - clock_seconds(), NULL, 0, &error) ||
            !requests_take(&handle->requests, &answer, &error))
            return give_up(handle, &error, out);
    if (!answer)
        return 0;
    *id = (uint64_t)json_get_integer(answer, "id");
    *cost = json_get_number(answer, "cost");
    json_write(&handle->answer, answer);
    return 1;
}

const char *nas_oracle_answer(const nas_oracle *handle) {
    return buffer_text(&handle->answer);
}
