#include "run/designs.h"

#include "run/auto_space.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A design has a word per layer: a letter for its type, which is a capital for a stride of 2, and then its width. After
 * that come k and the kernel, x and the expansion, and * and the repeats, where those are not the usual ones. Dropout
 * has its rate in percent for a width. */
typedef struct {
    /* With hard swish. They are scaled in width and depth, and put in order of how well they fill the brief. */
    const char *const *family;
    bool grows;               /* past its written size, even within BASE_PARAMETERS */
    const char *const *plain; /* with ReLU, in this order; for where the family is not in the space */
} Catalogue;

#define DESIGNS(...)        \
    (const char *const[]) { \
        __VA_ARGS__, NULL   \
    }

static const Catalogue pictures = {
    .family = DESIGNS("c16 p r32 p r48 p i128x1 g",   /* trains fastest for its weights */
                      "c16 C32 i32*3 I48*4 c96k1 g",  /* makes more of them, in more time */
                      "c16 i16 I32*3 I56*3 c96k1 g",  /* keeps the resolution for longer still */
                      "C16 i16 I32*2 I64*2 c128k1 g", /* has few MACs */
                      "c24 p i40*3 I56*2 p",          /* keeps where things are to the end */
                      "C16 I32x1 I48x1 I64x1 g"),     /* for the tightest limits */
    .grows = true,
    .plain = DESIGNS("c32 c48 p r48 p r64 s128 g", "c32 C48 r48 p r64 s128 g", "c32 p r48 p r64 p s160 g",
                     "c32 r32 p r48 p r64 s96 g", "c32 p c48 p c64 p")};
/* Strides from the start see the whole window for a third of the work, which keeps a deadline with little narrowing. */
static const Catalogue sequences = {.family = DESIGNS("C32 C48 C64 C64 i96k9x1 g", "C24 I32k9x1 I48k9x1*2 I64k9x1 g",
                                                      "c16 p c32 p c64 i96x1 g", "c16 p c32 p c48 p"),
                                    .plain = DESIGNS("C32 C48 C64 C64 s96k9 g", "C32 C32 S48k9 S64k9 s64k9 g",
                                                     "c32 p c64 p c96 s128 g", "c16 p c32 p c48 p")};
/* For sequences with many channels. On spoken digits in noise, long kernels halved the errors of the designs above. */
static const Catalogue spectrograms = {
    .family = DESIGNS("c48k3 I64k9x1*2 I96k9x1*2 g", "c24k1 I24k9*2 I24k9 c48k1 g", "I24k3x1 I32k9x1 I32k9x1 g",
                      "C32 C48 I64k9x1*2 g"),
    .plain = DESIGNS("C48 C64 S96k9 s96k9 g", "c64k3 S64k9 s64k9 S96k9 s96k9 g", "c32k3 S48k9 S64k9 s64k9 g")};
/* The first was the best or close to it on a small regression, a noisy table and a clean one of 26 classes. */
static const Catalogue tables = {
    .plain = DESIGNS("d256 o10 d256", "d128 o10 d128", "d64", "d256 d256 d256 o10", "d128 n o25 d64 o25")};

enum { SEQUENCE_KERNEL = 5, FEWEST_BANDS = 16, LEAST_WIDTH = 4, MOST_REPEATS = 6, MOST_MEMBERS = 8 };
/* A family's sizes are so far apart, and so many of them lie below the size as it is written. */
#define SIZE_STEP 1.15
enum { SMALLER_SIZES = 50 };
#define MOST_GROWTH 20.0
/* A layer's output takes as long to train as so many MACs, and a network of plain convolutions so much longer for them.
 * Both are fitted to three networks on a Zen 5. */
#define MACS_PER_VALUE 80.0
#define PLAIN_EFFORT 1.65
enum { VECTOR_CHANNELS = 16 };
/* Outside these sizes a design is too thin or too wide for its depth. And a member has to fill so much more than the
 * one before it. */
#define THIN_SIZE 0.04
#define WIDE_SIZE 3.0
#define HANDICAP 1.1

typedef struct {
    char letter;
    int width, kernel, stride, expansion, repeats;
} Word;

static int number_after(char mark, const char **at, int usual) {
    char *end;
    if (**at != mark)
        return usual;
    int number = (int)strtol(*at + 1, &end, 10);
    *at = end;
    return number;
}

static Word read_word(const char **at, Shape input) {
    char letter = **at;
    Word word = {.letter = (char)(letter | 0x20), .stride = letter < 'a' || letter == 'p' ? 2 : 1};
    word.width = strchr("pgn", letter) ? 0 : number_after(letter, at, 0);
    *at += !word.width;
    word.kernel = number_after('k', at, is_sequence(input) ? SEQUENCE_KERNEL : 3);
    word.expansion = number_after('x', at, 2);
    word.repeats = number_after('*', at, 1);
    *at += **at == ' ';
    return word;
}

static json_t *windowed(const char *type, Word word, Shape input) {
    return auto_space_layer(type, input, json_integer(word.width), json_integer(word.kernel),
                            json_integer(word.stride));
}

static json_t *layer_of(Word word, Shape input) {
    json_t *layer;
    switch (word.letter) {
    case 'c':
        return windowed("conv", word, input);
    case 's':
        return windowed("separable", word, input);
    case 'i':
        layer = windowed("inverted", word, input);
        json_object_update_new(layer, json_pack("{si si}", "expansion", word.expansion, "repeats", word.repeats));
        return layer;
    case 'r':
        return auto_space_layer("residual", input, json_integer(word.width), NULL, json_integer(word.stride));
    case 'p':
        return auto_space_layer("max_pool", input, NULL, json_integer(2), json_integer(2));
    case 'd':
        return json_pack("{ss si ss}", "type", "dense", "units", word.width, "activation", "relu");
    case 'o':
        return json_pack("{ss sf}", "type", "dropout", "rate", word.width / 100.0);
    default:
        return json_pack("{ss}", "type", word.letter == 'n' ? "batch_norm" : "global_avg_pool");
    }
}

/* A `size` of 0 is for a plain design. Otherwise it multiplies the weights, by depth for a quarter and by width for the
 * rest. */
static json_t *sized_layer(Word word, double size, const Brief *brief) {
    if (!size || !word.width) {
        word.width = word.letter == 'o' ? word.width : auto_space_width(word.width, brief->limits);
        return layer_of(word, brief->input);
    }
    word.width = auto_space_fine_width(fmax(word.width * pow(size, 3.0 / 8), LEAST_WIDTH), brief->limits);
    if (word.repeats > 1)
        word.repeats = (int)fmin(fmax(round(word.repeats * pow(size, 1.0 / 4)), 1), MOST_REPEATS);
    return auto_space_swished(layer_of(word, brief->input));
}

static json_t *layers_of(const char *design, double size, const Brief *brief) {
    Shape input = brief->input;
    json_t *layers = json_array();
    int side = is_sequence(input) || input.width < input.height ? input.width : input.height;
    int halvings = auto_space_halvings(input);
    for (int stage = 0; stage < halvings; stage++, side = (side + 1) / 2) {
        Word word = read_word(&(const char *){stage || halvings == 1 ? "C16" : "C8"}, input);
        json_array_append_new(layers, sized_layer(word, fmin(size, 1), brief));
    }
    while (*design) {
        Word word = read_word(&design, input);
        if (word.letter == 'p' && side < 4)
            continue;
        side /= word.stride;
        json_array_append_new(layers, sized_layer(word, size, brief));
    }
    return layers;
}

Measured designs_measure(const json_t *layers, const Brief *brief) {
    Architecture architecture = {.input = brief->input, .classes = brief->outputs};
    Error error;
    Graph *graph = architecture_read_layers(layers, "space.seeds", &architecture, &error)
                       ? architecture_lower(&architecture, &error)
                       : NULL;
    if (!graph)
        return (Measured){0};
    Measured measured = {.within_limits = !architecture_check(&architecture, brief->limits, NULL).fault,
                         .parameters = (double)graph->parameters};
    for (const Op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        if (op_type(op)->family == FAMILY_PRODUCT) {
            double macs = (double)op_macs(op), traffic = MACS_PER_VALUE * (double)shape_size(op->out);
            double vectors = (double)op->out.channels / VECTOR_CHANNELS;
            measured.effort += (macs + traffic) / PLAIN_EFFORT;
            measured.padded_effort += (macs * ceil(vectors) / vectors + traffic) / PLAIN_EFFORT;
        }
    free(graph);
    return measured;
}

typedef struct {
    const char *design;
    double size;
    double fill; /* few weights are best spent with much work on each, and little time on many weights */
} Member;

/* The smallest size that is past the limits, unless the time ends sooner. */
static Member scaled_member(const char *design, double most_size, const Brief *brief) {
    Member member = {.design = design, .size = pow(SIZE_STEP, -SMALLER_SIZES)};
    for (int step = -SMALLER_SIZES; pow(SIZE_STEP, step) <= most_size; step++) {
        double size = pow(SIZE_STEP, step);
        json_auto_t *layers = layers_of(design, size, brief);
        Measured measured = designs_measure(layers, brief);
        if (measured.padded_effort > brief->effort && member.fill)
            break;
        member.size = size;
        if (!measured.within_limits)
            break;
        member.fill = measured.parameters * measured.effort * fmin(fmin(size / THIN_SIZE, WIDE_SIZE / size), 1) *
                      pow(fmin(brief->effort / measured.padded_effort, 1), 4);
    }
    return member;
}

static const Catalogue *catalogue_for(Shape input) {
    return input.flat                       ? &tables
           : !is_sequence(input)            ? &pictures
           : input.channels >= FEWEST_BANDS ? &spectrograms
                                            : &sequences;
}

static json_t *family_for(const Catalogue *catalogue, Brief brief) {
    double parameters = auto_space_parameters(brief.limits), fills[MOST_MEMBERS];
    double most_size = fmax(parameters / BASE_PARAMETERS, 1) * (catalogue->grows ? MOST_GROWTH : 1);
    brief.limits.parameters = (int64_t)parameters;
    json_t *seeds = json_array();
    for (size_t i = 0; catalogue->family[i]; i++) {
        Member member = scaled_member(catalogue->family[i], most_size, &brief);
        member.fill /= pow(HANDICAP, (double)i);
        size_t at = i;
        for (; at > 0 && fills[at - 1] < member.fill; at--)
            fills[at] = fills[at - 1];
        fills[at] = member.fill;
        json_array_insert_new(seeds, at, layers_of(member.design, member.size, &brief));
    }
    return seeds;
}

json_t *designs_for(Brief brief) {
    const Catalogue *catalogue = catalogue_for(brief.input);
    if (catalogue->family && brief.has_all_types)
        return family_for(catalogue, brief);
    json_t *seeds = json_array();
    for (const char *const *design = catalogue->plain; *design; design++)
        json_array_append_new(seeds, layers_of(*design, 0, &brief));
    return seeds;
}
