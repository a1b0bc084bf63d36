/* tlbo-nas: search spaces, TLBO on any function, and the oracle that screens and trains candidates.
 *
 * Link with `pkg-config --cflags --libs nas`, or with CMake's find_package(nas) and nas::nas.
 * A handle serves one thread at a time. The library never prints, exits, handles a signal or starts MPI.
 * Every `error` may be NULL, and every function that ends a handle accepts NULL. */
#ifndef NAS_NAS_H
#define NAS_NAS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Filled in when a call fails. */
typedef struct nas_error {
    int status;         /* as a command would exit: 1 failed, 2 bad input, 75 resumable */
    char message[1020]; /* place and cause */
} nas_error;

const char *nas_version(void);

/* ---- Spaces ---- */

typedef struct nas_space nas_space;

/* `config` is a preset or a file, or NULL for the default. `settings` is NULL, or a list of "KEY=VALUE" that ends with
 * NULL, as for --set. Returns NULL on failure. */
nas_space *nas_space_open(const char *config, const char *const *settings, nas_error *error);
void nas_space_close(nas_space *space);
/* A candidate has this many genes, each in [0, upper). Genes outside are clamped. */
size_t nas_space_dimensions(const nas_space *space);
double nas_space_upper(const nas_space *space);
/* What `nas-decode --json` prints, for the caller to free(). Returns NULL on failure. */
char *nas_space_decode(const nas_space *space, const double *genes, nas_error *error);

/* ---- TLBO ---- */

typedef struct nas_tlbo nas_tlbo;

/* Minimizes over [lower, upper) in every dimension, for as long as the caller asks. Returns NULL on failure. */
nas_tlbo *nas_tlbo_create(size_t dimensions, double lower, double upper, size_t population, uint64_t seed,
                          nas_error *error);
void nas_tlbo_destroy(nas_tlbo *tlbo);
/* Returns 1 with a candidate and its ticket, or 0 if the stage's candidates are all out and wait for their costs. */
int nas_tlbo_ask(nas_tlbo *tlbo, double *genes, uint64_t *ticket);
/* In any order. A cost that is not finite ranks last. Returns 0, or -1 if the ticket is not open. */
int nas_tlbo_tell(nas_tlbo *tlbo, uint64_t ticket, double cost);

/* ---- The oracle ---- */

typedef struct nas_oracle nas_oracle;

/* Starts workers on this machine, with `folder` as the run folder; one that holds a run is resumed. `data` may be NULL
 * with oracle.command. The rest is as for nas_space_open. Returns NULL on failure. */
nas_oracle *nas_oracle_open(const char *data, const char *folder, const char *config, const char *const *settings,
                            nas_error *error);
/* Ends the workers. Candidates without an answer are dropped. */
void nas_oracle_close(nas_oracle *oracle);
/* Its space, for the data's shape. It lasts as long as the oracle, and is not to be closed. */
const nas_space *nas_oracle_space(const nas_oracle *oracle);
size_t nas_oracle_workers(const nas_oracle *oracle);
/* Does not wait, and takes any number ahead. `id` comes back with the answer. Returns 0, or -1 on failure. */
int nas_oracle_submit(nas_oracle *oracle, uint64_t id, const double *genes, nas_error *error);
/* Waits for any answer, up to `seconds`, or for ever if that is negative. Free workers get their next candidate only
 * within this call and the one above. Returns 1 with an answer, 0 if the time is up or nothing is open, -1 on failure.
 */
int nas_oracle_wait(nas_oracle *oracle, double seconds, uint64_t *id, double *cost, nas_error *error);
/* The latest answer as the stream protocol's JSON, with "status" and all else. It lasts until the next wait. */
const char *nas_oracle_answer(const nas_oracle *oracle);

#ifdef __cplusplus
}
#endif

#endif
