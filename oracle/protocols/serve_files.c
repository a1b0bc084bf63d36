/* The file protocol. It polls, since NFS has no change events. */
#include "base/clock.h"
#include "oracle/protocols/serve.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Longer than a tick of the files' clock, so that a request rewritten after our answer has another time. */
#define POLL_SECONDS 0.02

typedef struct {
    const Service *service;
    const char *folder;
    Path memory;   /* in the run folder: what `answered` was, for the next start */
    Path answered; /* the identity of the request.txt that was answered last */
    int held;      /* that file, kept open so that its successor cannot get its inode */
} Exchange;

bool population_parse(const Space *space, const char *text, size_t size, Buffer *genes, Error *error) {
    Lines lines = {.most_bytes = MOST_GENE_LINE_BYTES};
    lines_add(&lines, text, size);
    lines.ended = true;
    bool ok = true;
    size_t number = 0, count = 0;
    for (Line line; ok && lines_next(&lines, &line);) {
        double vector[MOST_LAYERS];
        number++;
        ok = line_check_text(&line, lines.most_bytes, error);
        if (!ok || line_is_blank(line))
            continue;
        ok = (++count <= MOST_POPULATION ||
              fail(error, ERROR_INPUT, "more than the limit of %d vectors", MOST_POPULATION)) &&
             space_genes_from_text(space, line.text, vector, error);
        buffer_add(genes, vector, ok ? (size_t)space->genes * sizeof *vector : 0);
    }
    bool exhausted = lines.pending.failed || genes->failed;
    lines_reset(&lines);
    if (exhausted)
        return fail_memory(error);
    return ok ? count || fail(error, ERROR_INPUT, "line 1: the file holds no vector")
              : fail_at(error, "line %zu", number);
}

static bool look_at(const Exchange *exchange, const char *name, struct stat *status) {
    /* Opening the folder, and then the file, makes an NFS client ask the server rather than its cache. */
    DIR *listing = opendir(exchange->folder);
    if (listing)
        closedir(listing);
    int descriptor = open(path_join(exchange->folder, name).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool seen = fstat(descriptor, status) == 0;
    close(descriptor);
    return seen;
}

/* Empty if there is no such file. */
static Path identity_of(const Exchange *exchange, const char *name) {
    struct stat s;
    if (!look_at(exchange, name, &s))
        return (Path){""};
    return path_format("%llu %lld.%09ld %lld", (unsigned long long)s.st_ino, (long long)s.st_mtim.tv_sec,
                       s.st_mtim.tv_nsec, (long long)s.st_size);
}

static bool pause_for(const Exchange *exchange, double seconds, Error *error) {
    for (double end = clock_seconds() + seconds; clock_seconds() < end;)
        if (!oracle_work(exchange->service->oracle, end - clock_seconds(), NULL, 0, error))
            return false;
    return true;
}

/* Returns once a request that is not the answered one has stood unchanged for one poll. */
static bool await_request(const Exchange *exchange, Error *error) {
    for (Path before = {""};;) {
        Path now = identity_of(exchange, "request.txt");
        if (now.text[0] && strcmp(now.text, exchange->answered.text) != 0 && strcmp(now.text, before.text) == 0)
            return true;
        before = now;
        if (!pause_for(exchange, POLL_SECONDS, error))
            return false;
    }
}

static bool evaluate(const Exchange *exchange, const Buffer *genes, Buffer *costs_text, Error *error) {
    const Service *service = exchange->service;
    size_t count = genes->size / sizeof(double) / (size_t)oracle_space(service->oracle)->genes;
    double *costs = calloc(count, sizeof *costs);
    if (!costs)
        return fail_memory(error);
    bool ok = oracle_submit(service->oracle, (const double *)genes->bytes, count, 0, error);
    for (size_t left = count; ok && left; service->progress(service->context, service->oracle)) {
        ok = oracle_work(service->oracle, INFINITY, NULL, 0, error);
        for (Answer answer; oracle_take(service->oracle, &answer); left--)
            costs[answer.ticket] = answer.cost;
    }
    for (size_t i = 0; i < count; i++)
        buffer_printf(costs_text, "%s\n", label_number(costs[i]).text);
    free(costs);
    return ok && (!costs_text->failed || fail_memory(error));
}

/* What each vector's last genes stand for, as a line of JSON. */
static bool write_choices(const Exchange *exchange, const Buffer *genes, Error *error) {
    const Space *space = oracle_space(exchange->service->oracle);
    if (space->genes == space->layers)
        return true;
    Buffer lines = {0};
    for (size_t at = 0; at < genes->size / sizeof(double); at += (size_t)space->genes) {
        json_auto_t *choices = space_choices(space, (const double *)genes->bytes + at);
        json_write(&lines, choices);
        buffer_add_text(&lines, "\n");
    }
    bool ok = lines.failed
                  ? fail_memory(error)
                  : file_replace(path_join(exchange->folder, "popChoices.txt").text, lines.bytes, lines.size, error);
    buffer_free(&lines);
    return ok;
}

/* Fills `reply` with the costs, or sets `refusal` and fills it with that. */
static bool work_out_reply(const Exchange *exchange, Buffer *reply, Error *refusal, Error *error) {
    Buffer text = {0}, genes = {0};
    Path path = path_join(exchange->folder, "popFile.txt");
    bool valid = file_read_text(path.text, MOST_POPULATION_BYTES, &text, refusal) &&
                 (population_parse(oracle_space(exchange->service->oracle), text.bytes, text.size, &genes, refusal) ||
                  fail_at(refusal, "%s", path.text));
    buffer_free(&text);
    if (!valid) {
        text_add_printable(reply, refusal->message, strlen(refusal->message));
        buffer_add_text(reply, "\n");
    }
    bool ok = !valid || (evaluate(exchange, &genes, reply, error) && write_choices(exchange, &genes, error));
    buffer_free(&genes);
    return ok;
}

static bool send_reply(Exchange *exchange, const char *name, const Buffer *reply, Error *error) {
    if (exchange->held >= 0)
        close(exchange->held);
    exchange->held = open(path_join(exchange->folder, "request.txt").text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    exchange->answered = identity_of(exchange, "request.txt");
    return file_replace(path_join(exchange->folder, name).text, reply->bytes, reply->size, error) &&
           file_replace(path_join(exchange->folder, "request_finished.txt").text, "", 0, error) &&
           file_replace(exchange->memory.text, exchange->answered.text, strlen(exchange->answered.text), error);
}

/* `*answered` stays false if the client withdrew or changed its request meanwhile. */
static bool serve_request(Exchange *exchange, bool *answered, Error *refusal, Error *error) {
    static const char *const ours[] = {"request_finished.txt", "popEval.txt", "popChoices.txt", "error.txt"};
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        unlink(path_join(exchange->folder, ours[i]).text);
    Path population = identity_of(exchange, "popFile.txt");
    Buffer reply = {0};
    refusal->kind = ERROR_NONE;
    bool ok = work_out_reply(exchange, &reply, refusal, error);
    *answered = ok && identity_of(exchange, "request.txt").text[0] &&
                strcmp(population.text, identity_of(exchange, "popFile.txt").text) == 0;
    if (*answered)
        ok = send_reply(exchange, refusal->kind ? "error.txt" : "popEval.txt", &reply, error);
    buffer_free(&reply);
    return ok;
}

/* The last process may have answered the request that is there, and died before or after noting that. */
static void recall_answered(Exchange *exchange) {
    Buffer noted = {0};
    file_read(exchange->memory.text, PATH_MAX, &noted, &(Error){0});
    exchange->answered = path_format("%s", buffer_text(&noted));
    buffer_free(&noted);
    struct stat request, finished;
    if (look_at(exchange, "request.txt", &request) && look_at(exchange, "request_finished.txt", &finished) &&
        (finished.st_mtim.tv_sec != request.st_mtim.tv_sec ? finished.st_mtim.tv_sec > request.st_mtim.tv_sec
                                                           : finished.st_mtim.tv_nsec > request.st_mtim.tv_nsec))
        exchange->answered = identity_of(exchange, "request.txt");
}

bool serve_files(const Service *service, const char *folder, bool once, Error *error) {
    Exchange exchange = {service, folder, path_join(oracle_folder(service->oracle), "answered.txt"), .held = -1};
    recall_answered(&exchange);
    notify(oracle_notifier(service->oracle), "waiting for %s", path_join(folder, "request.txt").text);
    Error refusal = {ERROR_NONE, ""};
    bool ok = true;
    for (bool answered = false; ok && !(once && answered);) {
        ok = await_request(&exchange, error) && serve_request(&exchange, &answered, &refusal, error);
        if (ok && answered && refusal.kind && !once)
            notify(oracle_notifier(service->oracle), "refused a request: %s", refusal.message);
    }
    if (exchange.held >= 0)
        close(exchange.held);
    return ok && (!refusal.kind || fail(error, refusal.kind, "%s", refusal.message));
}
