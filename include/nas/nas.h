/* tlbo-nas: searches for a small network, and predicts with it, scores it and exports it. For other optimizers it has
 * the search spaces, TLBO on any function, and the oracle that screens and trains candidates.
 *
 * Link with `pkg-config --cflags --libs nas`, or with CMake's find_package(nas) and nas::nas.
 * A handle serves one thread at a time. The library never prints, exits, handles a signal or starts MPI.
 * A call that fails returns -1 or NULL, and fills in `error` unless that is NULL. A list of texts ends with NULL.
 * Every function that ends a handle accepts NULL. */
#ifndef NAS_NAS_H
#define NAS_NAS_H

#include <signal.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nas_error {
    int status;         /* as a command would exit: 1 failed, 2 bad input, 75 resumable */
    char message[2048]; /* place and cause */
} nas_error;

const char *nas_version(void);

typedef enum {
    NAS_NOTICE,
    NAS_WARNING,
    NAS_PROGRESS, /* how a search stands, up to ten times a second */
    NAS_NEW_BEST, /* the same, when another trial leads */
    NAS_RESULT,   /* what the command prints on stdout; it may have several lines */
} nas_message;

/* A zeroed one hears nothing. `hear` is called on the caller's thread. */
typedef struct nas_listener {
    void (*hear)(void *context, nas_message kind, const char *text);
    void *context;
    const volatile sig_atomic_t *stop; /* optional: once it is not 0, a search ends with status 75 */
    double *done; /* optional: before each NAS_PROGRESS and NAS_NEW_BEST it gets the share that is done, from 0 to 1 */
} nas_listener;

typedef enum {
    NAS_FLOAT,
    NAS_BYTE,
    NAS_DOUBLE,
    NAS_TEXT, /* only of a column: texts in UTF-8, one after another, each ending with NUL */
    NAS_INT8,
    NAS_INT16,
    NAS_INT32,
    NAS_INT64,
    NAS_COLUMN, /* only of `examples`, which are then a table: shape[1] of nas_column, each with shape[0] cells */
} nas_type;

/* NaN and an empty text are gaps. Dates are texts. */
typedef struct nas_column {
    const char *name; /* NULL in all columns of a table without a header */
    nas_type type;
    const void *cells;
} nas_column;

/* Either a path, as for --data, or arrays, which are read as x.npy, y.npy and groups.npy would be, or a table, which is
 * read as a file of it would be. A table's labels and groups may be among its columns. If they are given apart, they
 * become the columns that data.label and data.group name, "label" and "groups" by default, and replace any such. */
typedef struct nas_data {
    const char *path;
    const void *examples; /* in C's order */
    nas_type type;
    size_t shape[4];                /* the count of the examples, then the axes of one; unused ones are 0 */
    const int32_t *classes;         /* a label for each example, */
    const double *values;           /* or else a value for each, for a regression */
    const char *const *class_names; /* optional: of the classes 0, 1, ...; with `values`, of each example's several */
    const int64_t *groups;          /* optional: examples with the same number stay in one split */
    const char *const *group_names; /* optional: of the groups 0, 1, ... */
} nas_data;

/* ---- Searching ---- */

typedef struct nas_search_options {
    const char *config;          /* a preset or a file; NULL for the default */
    const char *const *settings; /* "KEY=VALUE", as for --set; may be NULL */
    const char *from;            /* these three are nas-run's options of the same names */
    int retry_failed, dry_run;
    nas_listener listener;
} nas_search_options;

/* Leaves the models, result.json and the report in `folder`, or resumes the run there. `options` may be NULL. */
int nas_search(const nas_data *data, const char *folder, const nas_search_options *options, nas_error *error);
/* What `nas-report --json` prints of a run, for the caller to free(). */
char *nas_report(const char *folder, nas_error *error);

/* ---- Models ---- */

typedef struct nas_model nas_model;

/* From a run's folder or a .safetensors file. The listener is copied, and may be NULL. */
nas_model *nas_model_open(const char *path, const nas_listener *listener, nas_error *error);
/* From the bytes of such a file, which it does not keep. */
nas_model *nas_model_read(const void *bytes, size_t size, const nas_listener *listener, nas_error *error);
void nas_model_close(nas_model *model);
/* It gives a probability for each class, values in the labels' units, an anomaly's score, or the count of each class of
 * objects. An output past the last is named NULL. */
size_t nas_model_outputs(const nas_model *model);
const char *nas_model_output_name(const nas_model *model, size_t output);
/* JSON for the caller to free(): its "task"; the names of its "outputs"; what it "gives" in them, "probabilities",
 * "values", "scores", "counts", or "events" for the probabilities of a stream's windows; and the "columns" of its
 * training data, or null if that had none. */
char *nas_model_describe(const nas_model *model, nas_error *error);

/* On arrays or a table, which need no labels. Writes shape[0] rows of nas_model_outputs() numbers. */
int nas_predict(const nas_model *model, const nas_data *data, double *outputs, nas_error *error);
/* On any data, also where only reading it tells how many inputs it has. Gives `*rows` rows for the caller to free(). */
double *nas_predict_all(const nas_model *model, const nas_data *data, size_t *rows, nas_error *error);
/* On any data: the lines of `nas-predict --json` as one JSON list, for the caller to free(). */
char *nas_answers(const nas_model *model, const nas_data *data, nas_error *error);
/* On files, folders or archives. `take` gets the line of nas-predict for each input, without and with --json. */
int nas_predict_files(const nas_model *model, const char *const *paths,
                      void (*take)(void *context, const char *text, const char *json), void *context, nas_error *error);
/* The same in less time, with an empty `json`. */
int nas_predict_texts(const nas_model *model, const char *const *paths,
                      void (*take)(void *context, const char *text, const char *json), void *context, nas_error *error);
/* The scores on all examples of `data` as JSON, such as "accuracy" or "rmse", for the caller to free(). */
char *nas_score(const nas_model *model, const nas_data *data, nas_error *error);

/* nas-eval's options of the same names. */
typedef struct nas_evaluate_options {
    int int8;
    const char *csv, *html;
    int all; /* scores all examples, also of data that has a test split or that the model was trained on */
} nas_evaluate_options;

/* What `nas-eval --json` prints, for the caller to free(). The listener hears its text. `options` may be NULL. */
char *nas_evaluate(const nas_model *model, const nas_data *data, const nas_evaluate_options *options, nas_error *error);

/* nas-export's options of the same names. At least one of onnx, c, tflite and library is needed. */
typedef struct nas_export_options {
    const char *onnx, *c, *tflite, *prefix;
    const nas_data *data; /* optional: to calibrate int8 on, in place of the ranges that the model holds */
    const char *library;
} nas_export_options;

int nas_export(const nas_model *model, const nas_export_options *options, nas_error *error);

/* nas-import's options of the same names. */
typedef struct nas_import_options {
    const double *range; /* optional: LOW and HIGH, once or for each channel */
    size_t range_count;  /* of those numbers */
    const char *classes;
    const nas_data *data; /* optional: to calibrate int8 on; it needs no labels */
    nas_listener listener;
} nas_import_options;

/* Reads a TFLite or an ONNX file, and leaves model.safetensors and result.json in `folder`. `options` may be NULL. */
int nas_import(const char *path, const char *folder, const nas_import_options *options, nas_error *error);

/* ---- Spaces ---- */

typedef struct nas_space nas_space;

/* `config` and `settings` are as for a search. */
nas_space *nas_space_open(const char *config, const char *const *settings, nas_error *error);
void nas_space_close(nas_space *space);
/* A candidate has this many genes, each in [0, upper). Genes outside are clamped. */
size_t nas_space_dimensions(const nas_space *space);
double nas_space_upper(const nas_space *space);
/* What `nas-decode --json` prints, for the caller to free(). */
char *nas_space_decode(const nas_space *space, const double *genes, nas_error *error);

/* ---- TLBO ---- */

typedef struct nas_tlbo nas_tlbo;

/* Minimizes over [lower, upper) in every dimension, for as long as the caller asks. */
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
 * with oracle.command. The rest is as for nas_space_open. */
nas_oracle *nas_oracle_open(const char *data, const char *folder, const char *config, const char *const *settings,
                            nas_error *error);
/* The same on any data, and with a listener. `retry_failed` and `dry_run` do not apply. `options` may be NULL. */
nas_oracle *nas_oracle_start(const nas_data *data, const char *folder, const nas_search_options *options,
                             nas_error *error);
/* Ends the workers. Candidates without an answer are dropped. */
void nas_oracle_close(nas_oracle *oracle);
/* Its space, for the data's shape. It lasts as long as the oracle, and is not to be closed. */
const nas_space *nas_oracle_space(const nas_oracle *oracle);
size_t nas_oracle_workers(const nas_oracle *oracle);
/* Does not wait, and takes any number ahead. `id` comes back with the answer. */
int nas_oracle_submit(nas_oracle *oracle, uint64_t id, const double *genes, nas_error *error);
/* Waits for any answer, up to `seconds`, or for ever if that is negative. Free workers get their next candidate only
 * within this call and the one above. Returns 1 with an answer, and 0 if the time is up or nothing is open. */
int nas_oracle_wait(nas_oracle *oracle, double seconds, uint64_t *id, double *cost, nas_error *error);
/* The latest answer as the stream protocol's JSON, with "status" and all else. It lasts until the next wait. */
const char *nas_oracle_answer(const nas_oracle *oracle);

#ifdef __cplusplus
}
#endif

#endif
