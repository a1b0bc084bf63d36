/* The first layers of a stream, which keep what the next window shares with this one.
 *
 * A window is one row of pixels. Where it is the last one moved on by a hop, so is each tensor, apart from the pixels
 * that see the padding or the new end. Only those are worked out. After a stride, a tensor may line up with that of
 * an earlier window and not the last, so it has a slot for each way to line up. The input itself is compared, so the
 * answer is that of the whole window whatever was fed. */
typedef struct {
    int32_t first, end; /* the pixels of its output that see no padding */
    int32_t stride;     /* the input's pixels for each of those */
    int32_t slots;
    int32_t ages; /* the offset of an int32 for each slot: the input's width less how far it has moved since, or 0 */
    int32_t kept; /* that of the slots' pixels; or -1, where its one reader needs no more than the new pixels */
} KeptStep;

/* The offsets are in the memory that lasts, which starts as zeros. It begins with a uint32 that counts the pixels that
 * went by, and the last input. */
typedef struct {
    int32_t width, channels;
    int32_t least_hop, most_hop; /* in pixels */
    int32_t count;
} Listening;

/* Kernels write up to three pixels too many, so fewer than this are not worth keeping. */
enum { LEAST_KEPT_PIXELS = 4 };

IN_LINE int same_bytes(const int8_t *a, const int8_t *b, int32_t count) {
    const int8_t *end = a + count;
#if USES_DSP
    for (const int8_t *words_end = a + (count & ~3); a != words_end && load_four(a) == load_four(b); a += 4)
        b += 4;
#endif
    for (; a != end && *a == *b; a++)
        b++;
    return a == end;
}

/* By how many pixels the input has moved on: all of them, unless it is a hop. */
IN_LINE int32_t take_input(const Listening *listening, const int8_t *input, int8_t *last) {
    int32_t moved = listening->width;
    for (int32_t hop = listening->least_hop; hop <= listening->most_hop; hop++)
        if (same_bytes(input, last + (int32_t)(hop * listening->channels),
                       (listening->width - hop) * listening->channels))
            moved = hop;
    move_bytes(last, input, listening->width * listening->channels);
    return moved;
}

OUT_OF_LINE void run_pixels(const Operation *step, int8_t *arena, int32_t first, int32_t end) {
    const Portion portion = {first, end - first, step->input, step[step->fused].output + first * step->out_channels};
    if (first < end)
        step->run(step, arena, &portion);
}

/* Returns how far the input has moved since this turn's slot was filled. */
IN_LINE int32_t take_slot(int32_t *ages, int32_t slots, int32_t slot, int32_t moved, int32_t width) {
    for (int32_t i = 0; i < slots; i++)
        ages[i] = ages[i] > moved ? ages[i] - moved : 0;
    const int32_t since = width - ages[slot];
    ages[slot] = width;
    return since;
}

IN_LINE void run_kept(const KeptStep *kept, const Operation *step, int8_t *arena, int8_t *slot, uint32_t since) {
    const int32_t shift = (int32_t)(since / (uint32_t)kept->stride), depth = step->out_channels;
    int32_t shared = shift * kept->stride == (int32_t)since ? kept->end - kept->first - shift : 0;
    int8_t *clean = arena + (step[step->fused].output + kept->first * depth);
    if (shared < LEAST_KEPT_PIXELS)
        shared = 0;
    if (shared)
        run_pixels(step, arena, 0, kept->first);
    run_pixels(step, arena, shared ? kept->first + shared : 0, step->out_pixels);
    if (slot && shared)
        move_bytes(clean, slot + (int32_t)(shift * depth), shared * depth);
    if (slot)
        move_bytes(slot, clean, (kept->end - kept->first) * depth);
}

/* Runs the first steps, with a row of the table for each that is not fused, and returns the next. */
OUT_OF_LINE const Operation *listen_to(const Listening *listening, const KeptStep *kept, const Operation *step,
                                       int8_t *arena, int8_t *lasting) {
    const int32_t moved = take_input(listening, arena + step->input, lasting + 4);
    const uint32_t passed = *(uint32_t *)(void *)lasting += (uint32_t)(moved < listening->width ? moved : 0);
    for (const KeptStep *end = kept + listening->count; kept != end; kept++, step += 1 + step->fused) {
        const uint32_t stride = (uint32_t)kept->stride;
        const int32_t slot = (int32_t)(passed % stride * (uint32_t)kept->slots / stride),
                      since = take_slot((int32_t *)(void *)(lasting + kept->ages), kept->slots, slot, moved,
                                        listening->width),
                      start = kept->kept + slot * (kept->end - kept->first) * step->out_channels;
        run_kept(kept, step, arena, kept->kept < 0 ? 0 : lasting + start, (uint32_t)since);
    }
    return step;
}
