/* Runs a group of convolutions, each of which feeds the next, a band of rows at a time. Of the tensors between them
 * only the rows that are still needed are held, and those move up as the band goes down. */
enum { MOST_IN_GROUP = 4 };

/* A step with those that it runs itself, and the rows of its output. */
typedef struct {
    const Operation *step;
    int32_t width, line; /* of a row, in pixels and in bytes */
    int32_t top, done;   /* the rows between these are held */
    int32_t keep, goal;  /* and those between these are needed in this turn */
} Member;

IN_LINE void make_rows(Member *member, int8_t *arena, int32_t input) {
    const Operation *step = member->step;
    const int32_t start = step[step->fused].output;
    if (member->done < member->keep)
        member->done = member->keep;
    else if (member->keep > member->top)
        move_bytes(arena + start, arena + (start + (member->keep - member->top) * member->line),
                   (member->done - member->keep) * member->line);
    member->top = member->keep;
    const Portion rows = {member->done * member->width, (member->goal - member->done) * member->width, input,
                          start + (member->done - member->top) * member->line};
    if (rows.count > 0) {
        step->run(step, arena, &rows);
        member->done = member->goal;
    }
}

/* Tells a member which of its rows the next one reads in this turn. */
IN_LINE void ask_for_rows(const Member *reader, Member *member) {
    const Operation *step = reader->step;
    const int32_t first = reader->done > reader->keep ? reader->done : reader->keep,
                  keep = first * step->pool_h * step->stride_h - step->pad_top,
                  goal = (reader->goal * step->pool_h - 1) * step->stride_h - step->pad_top + step->kernel_h;
    if (first >= reader->goal)
        return;
    member->keep = keep < 0 ? 0 : keep;
    member->goal = goal < step->in_height ? goal : step->in_height;
}

static const Operation *bands(const Operation *step, int8_t *arena) {
    Member members[MOST_IN_GROUP], *last = members;
    for (;; last++, step += 1 + step->fused) {
        last->step = step;
        last->width = (int32_t)((uint32_t)step->out_width / (uint32_t)step->pool_w);
        last->line = last->width * step->out_channels;
        last->top = last->done = last->keep = last->goal = 0;
        if (step->band_rows)
            break;
    }
    for (const int32_t height = (int32_t)((uint32_t)step->out_pixels / (uint32_t)last->width); last->done < height;) {
        last->goal = last->done + step->band_rows < height ? last->done + step->band_rows : height;
        for (Member *member = last; member != members; member--)
            ask_for_rows(member, member - 1);
        int32_t above = 0;
        for (Member *member = members; member <= last; member++) {
            make_rows(member, arena, member->step->input - above);
            above = member->top * member->line;
        }
    }
    return step + 1 + step->fused;
}
