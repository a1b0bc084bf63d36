/* Neither reading nor writing ever blocks, so a client may send all before it reads anything. */
#include "oracle/protocols/requests.h"
#include "oracle/protocols/serve.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

/* With this many open, further requests wait in the pipe until workers have made room. */
enum { MOST_OPEN_REQUESTS = 1000000 };
#define MOST_UNREAD_BYTES ((size_t)2 << 30)

typedef struct {
    Requests requests;
    Lines lines;
    size_t line_number;
    int output; /* -1 once the client is gone */
    Buffer unsent;
    size_t sent;
} Stream;

static bool read_genes(const Space *space, const json_t *genes, StreamRequest *request, Error *error) {
    if (!space_genes_from_json(space, genes, request->genes, error))
        return false;
    for (int at = space->layers; at < space->genes; at++) {
        const Choice *choice = &space->choices[at - space->layers];
        if (json_object_get(request->choices, choice->key))
            request->genes[at] = space_option_gene(space, at, choice_find(choice, request->choices));
    }
    return true;
}

bool stream_request_parse(const Space *space, Line line, StreamRequest *request, Error *error) {
    request->document = NULL;
    if (!line_check_text(&line, MOST_REQUEST_LINE_BYTES, error))
        return false;
    /* Leniently, so that the answer to a NaN among the genes has the request's id. */
    request->document = json_read_leniently(line.text, line.size);
    if (!request->document) {
        json_auto_t *other = json_read_line(line.text, line.size, error);
        return other && fail(error, ERROR_INPUT, "expected an object with \"id\" and \"genes\" or \"architecture\"");
    }
    const json_t *genes = json_object_get(request->document, "genes"),
                 *architecture = json_object_get(request->document, "architecture");
    request->has_genes = genes && !json_is_null(genes);
    if (request->has_genes == (architecture && !json_is_null(architecture)))
        return fail(error, ERROR_INPUT, "expected either \"genes\" or \"architecture\"");
    request->choices = json_object_get(request->document, "choices");
    request->choices = json_is_null(request->choices) ? NULL : request->choices;
    if (request->choices && !space_check_choices(space, request->choices, error))
        return false;
    if (request->has_genes)
        return read_genes(space, genes, request, error);
    /* It is going to the journal, so it has to be what we read back. */
    return (json_is_storable(architecture) ||
            fail(error, ERROR_INPUT, "architecture: it holds NUL, or nests too deeply")) &&
           (architecture_from_json(architecture, &request->architecture, error) || fail_at(error, "architecture"));
}

/* Takes the reference. */
static void say(Stream *stream, json_t *object) {
    if (stream->output >= 0) {
        json_write(&stream->unsent, object);
        buffer_add_text(&stream->unsent, "\n");
    }
    json_decref(object);
}

static bool take_line(Stream *stream, Line line, Error *error) {
    Oracle *oracle = stream->requests.oracle;
    StreamRequest request;
    Error refusal;
    bool valid =
        stream_request_parse(oracle_space(oracle), line, &request, &refusal) &&
        (request.has_genes || oracle_check_architecture(oracle, &request.architecture, request.choices, &refusal));
    json_auto_t *document = request.document;
    json_t *id = json_incref(json_object_get(document, "id"));
    if (valid)
        return requests_submit(&stream->requests, id, request.has_genes ? request.genes : NULL,
                               request.has_genes ? NULL : &request.architecture, request.choices, error);
    error_add_place(&refusal, "line %zu", stream->line_number);
    say(stream, json_pack("{so? so}", "id", id, "error", json_from_text(refusal.message)));
    return true;
}

static bool read_requests(Stream *stream, int input, Error *error) {
    lines_read(&stream->lines, input);
    for (Line line; lines_next(&stream->lines, &line);) {
        stream->line_number++;
        if ((line.too_long || !line_is_blank(line)) && !take_line(stream, line, error))
            return false;
    }
    return !stream->lines.pending.failed || fail_memory(error);
}

/* The descriptor may be shared, so it stays blocking; a pipe that polls as ready takes PIPE_BUF bytes at once. */
static void send_answers(Stream *stream) {
    struct pollfd watch = {stream->output, POLLOUT, 0};
    while (stream->sent < stream->unsent.size && poll(&watch, 1, 0) > 0) {
        size_t left = stream->unsent.size - stream->sent;
        ssize_t wrote = write(stream->output, stream->unsent.bytes + stream->sent, left < PIPE_BUF ? left : PIPE_BUF);
        if (wrote < 0 && errno != EAGAIN && errno != EINTR) {
            notify(oracle_notifier(stream->requests.oracle),
                   "the client no longer reads; its results still go to the journal");
            stream->output = -1;
            wrote = (ssize_t)left;
        }
        stream->sent += wrote > 0 ? (size_t)wrote : 0;
    }
    if (stream->sent >= stream->unsent.size / 2) {
        buffer_drop(&stream->unsent, stream->sent);
        stream->sent = 0;
    }
}

static bool pass_answers(Stream *stream, Error *error) {
    json_t *answer;
    bool ok;
    while ((ok = requests_take(&stream->requests, &answer, error)) && answer)
        say(stream, answer);
    send_answers(stream);
    return ok && (!stream->unsent.failed || fail_memory(error)) &&
           (stream->unsent.size - stream->sent <= MOST_UNREAD_BYTES ||
            fail(error, ERROR_FAILED,
                 "the client has left more than the limit of 2 GiB of answers unread; they are in the journal"));
}

static json_t *ready_event(const Oracle *oracle) {
    const Space *space = oracle_space(oracle);
    json_t *event = json_pack("{ss si si si si}", "event", "ready", "dimensions", space->genes, "lower", 0, "upper",
                              space->entry_count, "workers", oracle_resources(oracle).workers);
    if (space->genes > space->layers)
        json_object_update_new(event, json_pack("{si sO}", "layers", space->layers, "choices", space->choice_lists));
    return event;
}

bool serve_stream(const Service *service, int input, int output, Error *error) {
    Oracle *oracle = service->oracle;
    Stream stream = {
        .requests = {.oracle = oracle}, .lines = {.most_bytes = MOST_REQUEST_LINE_BYTES}, .output = output};
    say(&stream, ready_event(oracle));
    bool ok = true;
    while (ok &&
           (!stream.lines.ended || requests_open(&stream.requests) || oracle_open_work(oracle) || stream.unsent.size)) {
        bool listening = !stream.lines.ended && requests_open(&stream.requests) < MOST_OPEN_REQUESTS;
        struct pollfd watches[] = {{listening ? input : -1, POLLIN, 0},
                                   {stream.unsent.size ? stream.output : -1, POLLOUT, 0}};
        ok = oracle_work(oracle, INFINITY, watches, COUNT_OF(watches), error) &&
             (!watches[0].revents || read_requests(&stream, input, error)) && pass_answers(&stream, error);
        if (oracle_open_work(oracle))
            service->progress(service->context, oracle);
    }
    if (!ok)
        pass_answers(&stream, &(Error){0});
    requests_free(&stream.requests);
    lines_reset(&stream.lines);
    buffer_free(&stream.unsent);
    return ok;
}
