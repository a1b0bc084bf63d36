#include "base/lines.h"
#include "cli/program.h"
#include "heads/head.h"
#include "report/listing.h"
#include "run/automatic.h"
#include "search/start.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const Command command = {
    .name = "nas-decode",
    .summary = "show the network that genes stand for",
    .usages = {"[--json] [GENE...]", "[--json] --architecture FILE", "--start N"},
    .description =
        "Decodes genes in the configured space, and checks the network against the limits.\n"
        "Without genes it reads one vector per line of stdin. An infeasible network is an answer, not an error.",
    .options = {OPTION_JSON, OPTION_ARCHITECTURE, OPTION_START, COMMON_OPTIONS},
    .most_operands = INT32_MAX,
};

static void add_choices(Buffer *out, json_t *choices) {
    const char *key;
    json_t *value;
    json_object_foreach (choices, key, value) {
        buffer_printf(out, "%s: ", key);
        json_write(out, value);
        buffer_add_text(out, "\n");
    }
}

static void show(const Arguments *arguments, const Space *space, const Architecture *architecture,
                 const double *genes) {
    json_auto_t *fields = space_describe(space, architecture, genes, NULL);
    if (arguments->given[OPTION_JSON]) {
        print_json(fields);
        return;
    }
    Buffer table = {0};
    listing_add_layers(&table, architecture, space->limits);
    add_choices(&table, json_object_get(fields, "choices"));
    fputs(buffer_text(&table), stdout);
    buffer_free(&table);
    fputs(genes ? "genes:" : "genes: none, since the space does not hold this network", stdout);
    for (int i = 0; genes && i < space->genes; i++)
        printf(" %s", label_number(genes[i]).text);
    puts("\n");
}

static bool show_text(const Arguments *arguments, const Space *space, const char *text, Error *error) {
    double genes[MOST_LAYERS];
    Architecture architecture;
    if (!space_genes_from_text(space, text, genes, error))
        return false;
    space_decode(space, genes, &architecture);
    show(arguments, space, &architecture, genes);
    return true;
}

static bool show_operands(const Arguments *arguments, const Space *space, Error *error) {
    Buffer text = {0};
    for (int i = 0; i < arguments->operand_count; i++)
        buffer_printf(&text, "%s ", arguments->operands[i]);
    bool ok = show_text(arguments, space, buffer_text(&text), error);
    buffer_free(&text);
    return ok;
}

static bool show_stdin(const Arguments *arguments, const Space *space, Error *error) {
    Lines lines = {.most_bytes = MOST_GENE_LINE_BYTES};
    bool ok = true;
    for (size_t number = 1; ok && !lines.ended; fflush(stdout)) {
        lines_read(&lines, STDIN_FILENO);
        for (Line line; ok && lines_next(&lines, &line); number++)
            ok = (line_check_text(&line, lines.most_bytes, error) &&
                  (line_is_blank(line) || show_text(arguments, space, line.text, error))) ||
                 fail_at(error, "stdin:%zu", number);
    }
    lines_reset(&lines);
    return ok;
}

/* The layers of an architecture for other data are encoded all the same. */
static bool encode(const Space *space, Architecture *architecture, double *genes, Error *error) {
    Architecture adopted = *architecture, decoded;
    bool suits = space_adopt(space, NULL, &adopted, error);
    if (suits)
        *architecture = adopted;
    if (!space_encode(space, architecture, genes, error))
        return false;
    space_encode_view(space, architecture, NULL, genes);
    space_decode_view(space, genes, &decoded);
    return !view_changes(architecture->view) || view_equal(decoded.view, architecture->view);
}

static bool show_file(const Arguments *arguments, const Space *space, Error *error) {
    Architecture architecture;
    double genes[MOST_LAYERS];
    json_auto_t *document = architecture_read_file(arguments->given[OPTION_ARCHITECTURE], &architecture, error);
    if (!document)
        return false;
    Space own = *space;
    own.limits.form.gives_values = head_gives_values(head_for_outputs(architecture.classes));
    show(arguments, &own, &architecture, encode(space, &architecture, genes, error) ? genes : NULL);
    return true;
}

static bool show_start(const Arguments *arguments, Settings settings, const Space *space, Console *console,
                       Error *error) {
    int64_t count = 0;
    Sampler sampler;
    if (!arguments_whole(arguments, OPTION_START, 2, 1000000, &count, error) || !sampler_start(&sampler, space, error))
        return false;
    settings.search.optimizer = OPTIMIZER_TLBO;
    settings.search.population = count;
    Notifier notifier = console_notifier(console);
    Seeds seeds;
    if (!seeds_make(&settings, sampler.space, &notifier, &seeds, error))
        return false;
    Optimizer *tlbo = start_optimizer(&settings, &sampler, &seeds, error);
    free(seeds.genes);
    if (!tlbo)
        return false;
    double genes[MOST_LAYERS];
    while (tlbo->ask(tlbo, genes, &(uint64_t){0}) == ASK_READY)
        for (int i = 0; i < space->genes; i++)
            printf("%s%c", label_number(genes[i]).text, i + 1 < space->genes ? ' ' : '\n');
    tlbo->destroy(tlbo);
    return true;
}

static bool decode(const Arguments *arguments, Console *console, Error *error) {
    bool file = arguments->given[OPTION_ARCHITECTURE], start = arguments->given[OPTION_START];
    if (file + start + (arguments->operand_count > 0) > 1)
        return fail(error, ERROR_INPUT, "give only one of genes, --architecture and --start");
    ConfigRequest request = arguments_config(arguments);
    Settings settings = {0};
    Space space = {0};
    bool ok = config_load(&request, &settings, error) &&
              automatic_settle(&settings, (Circumstances){0}, &(Notifier){0}, error) &&
              settings_space(&settings, &space, error) &&
              (file                       ? show_file(arguments, &space, error)
               : start                    ? show_start(arguments, settings, &space, console, error)
               : arguments->operand_count ? show_operands(arguments, &space, error)
                                          : show_stdin(arguments, &space, error));
    space_free(&space);
    settings_free(&settings);
    return ok;
}

int main(int count, char **words) {
    return program_main(&command, count, words, decode);
}
