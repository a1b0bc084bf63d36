/* Two sums over each channel's rows, within the launch that makes the rows. Each thread adds a few of them, and a block
 * adds its threads' sums as a tree. Whichever block of a group is the last to finish adds the group's parts, with all
 * of its threads, and goes on in the same way with the groups. So the order is fixed, whoever comes last. */
#pragma once

#include "nn/cudnn/launch.cuh"

/* A thread fetches so many parts at a time, and has twice as many at most in a group. */
enum { PARTS_AT_ONCE = 8, GROUP_PARTS = 2 * PARTS_AT_ONCE * BLOCK_THREADS / TILE };

/* A thread's place in a ChannelGrid. Its channel may be past the last one. */
struct GridThread {
    int column, channel, part;
    int lane, lanes; /* among the block's threads of that channel */
};

INLINED GridThread grid_thread(ChannelGrid grid, int block) {
    int column = block % grid.columns, thread = (int)threadIdx.x;
    return GridThread{column, column * grid.width + thread % grid.width, block / grid.columns, thread / grid.width,
                      BLOCK_THREADS / grid.width};
}

/* The first `width` threads get the sums of all that are a multiple of `width` from them. Every thread of the block
 * calls this, and passes a barrier before it does so again. */
INLINED Sums add_lanes(Sums sums, int width) {
    __shared__ Sums of_threads[BLOCK_THREADS];
    int thread = (int)threadIdx.x;
    for (int half = BLOCK_THREADS / 2; half >= width; half /= 2) {
        if (thread >= half && thread < 2 * half)
            of_threads[thread] = sums;
        __syncthreads();
        if (thread < half) {
            sums.first += of_threads[thread + half].first;
            sums.second += of_threads[thread + half].second;
        }
    }
    return sums;
}

/* Past L1, which the writes of other blocks do not reach. */
INLINED Sums load_part(const Sums *part) {
    return Sums{__ldcg(&part->first), __ldcg(&part->second)};
}

INLINED Sums load_part(const float *part) {
    return Sums{*part, 0};
}

/* The threads of a channel share its `count` parts, which lie `stride` apart. The first of them gets the sums. */
template <typename Part>
INLINED Sums add_parts(const Part *parts, int stride, int count, GridThread thread, int width) {
    Sums sums = {0, 0};
    for (int first = thread.lane; first < count; first += PARTS_AT_ONCE * thread.lanes) {
        Sums fetched[PARTS_AT_ONCE];
        FOR_EACH (i, PARTS_AT_ONCE) {
            int part = first + i * thread.lanes;
            fetched[i] = part < count ? load_part(&parts[part * stride]) : Sums{0, 0};
        }
        FOR_EACH (i, PARTS_AT_ONCE) {
            sums.first += fetched[i].first;
            sums.second += fetched[i].second;
        }
    }
    return add_lanes(sums, width);
}

/* Whether this block is the last of `members` to get here. That one sees what the others wrote, and resets the count.
 */
INLINED bool arrives_last(unsigned *arrivals, int members) {
    __shared__ bool last;
    __syncthreads();
    if (!threadIdx.x) {
        __threadfence();
        last = atomicInc(arrivals, (unsigned)members - 1) == (unsigned)members - 1;
        __threadfence();
    }
    __syncthreads();
    return last;
}

/* Every thread of the grid calls this. True in one thread for each channel, whose `sums` are then the totals. */
INLINED bool add_up(const Sink &a, GridThread thread, Sums &sums) {
    bool in_tensor = thread.channel < a.channels;
    int part = thread.part, start = 0; /* a level's parts lie after those of the level below */
    sums = add_lanes(sums, a.grid.width);
    for (int parts = a.grid.parts; parts > 1; start += parts, parts = divide_up(parts, GROUP_PARTS)) {
        if (in_tensor && !thread.lane)
            a.partials[(start + part) * a.channels + thread.channel] = sums;
        part /= GROUP_PARTS;
        int first = part * GROUP_PARTS, members = lesser(GROUP_PARTS, parts - first);
        if (!arrives_last(&a.arrivals[(start + part) * a.grid.columns + thread.column], members))
            return false;
        const Sums *group = &a.partials[(start + first) * a.channels + (in_tensor ? thread.channel : 0)];
        sums = add_parts(group, a.channels, in_tensor ? members : 0, thread, a.grid.width);
    }
    return in_tensor && !thread.lane;
}
