/* Finds the centres of objects in a map. The same text runs in training, in prediction and on the chip.
 *
 * A cell has a logit for each class, and then for each the way from the cell's middle to the nearest centre, in cells:
 * right, and down. A cell past the threshold reports that centre, unless one of its eight neighbours is surer and means
 * the same object. Neighbours that point away from each other mean two, so objects that touch are counted apart. */

/* They do if the square of the distance of their centres is more than this, in cells. */
#define CENTRES_APART 1.3f

typedef struct {
    int32_t kind;
    float logit;
    float x, y; /* as shares of the width and the height */
} Centre;

typedef struct {
    int32_t height, width, classes;
    float threshold; /* a logit */
    /* Gives a cell's outputs, which it may write to the room. */
    const float *(*read)(const void *source, int32_t cell, float *room);
    const void *source;
    float *room; /* for two cells */
} CentreMap;

/* Of equals, the first counts. */
static inline int centre_is_beaten(const CentreMap *map, int32_t y, int32_t x, int32_t kind, const float *own) {
    const int32_t way = map->classes + 2 * kind, cell_size = 3 * map->classes;
    for (int32_t place = 0; place < 9; place++) {
        const int32_t down = place / 3 - 1, right = place % 3 - 1;
        if (place == 4 || y + down < 0 || y + down >= map->height || x + right < 0 || x + right >= map->width)
            continue;
        const float *other = map->read(map->source, (y + down) * map->width + x + right, map->room + cell_size);
        const float across = other[way] - own[way] + (float)right, along = other[way + 1] - own[way + 1] + (float)down;
        if ((place < 4 ? other[kind] >= own[kind] : other[kind] > own[kind]) &&
            across * across + along * along <= CENTRES_APART)
            return 1;
    }
    return 0;
}

static inline float centre_share(int32_t cell, float way, int32_t cells) {
    const float share = ((float)cell + 0.5f + way) / (float)cells;
    return share > 1 ? 1 : share > 0 ? share : 0;
}

/* Hands each to `take`, row by row. */
static inline void centres_find(const CentreMap *map, void (*take)(void *context, const Centre *centre),
                                void *context) {
    for (int32_t y = 0; y < map->height; y++)
        for (int32_t x = 0; x < map->width; x++) {
            const float *own = map->read(map->source, y * map->width + x, map->room), *way = own + map->classes;
            for (int32_t kind = 0; kind < map->classes; kind++, way += 2)
                if (own[kind] > map->threshold && !centre_is_beaten(map, y, x, kind, own)) {
                    const Centre centre = {kind, own[kind], centre_share(x, way[0], map->width),
                                           centre_share(y, way[1], map->height)};
                    take(context, &centre);
                }
        }
}
