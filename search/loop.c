/* The two ways to pace a search: running free, or through a window. */
#include "search/loop.h"

#include "search/plan.h"
#include "search/window.h"

#include <math.h>

typedef struct {
    const Search *search;
    double seconds_left; /* by the latest plan */
    Scheduler scheduler;
} Loop;

static bool has_time(Loop *loop) {
    Situation situation = situation_of(loop->search->oracle);
    loop->seconds_left = plan_make(&situation).search_end - situation.now;
    if (loop->seconds_left <= 0)
        loop->scheduler.ending = END_TIME;
    return loop->scheduler.ending != END_TIME;
}

/* Does not sleep if there may be more to submit. */
static bool wait_for_news(const Loop *loop, bool has_more, Error *error) {
    bool sleeps = !has_more && !oracle_is_idle(loop->search->oracle);
    return search_wait(loop->search, PHASE_SEARCH, sleeps ? loop->seconds_left : 0, error);
}

/* A free worker gets a promotion or a candidate at once, chosen by whatever has finished. A stage waits for no worker:
 * it is submitted whole, and the optimizer has the next one when all of it is told. */
static bool run_free(Loop *loop, Error *error) {
    Scheduler *scheduler = &loop->scheduler;
    while (has_time(loop) && !scheduler_is_over(scheduler, loop->seconds_left)) {
        Move move = {0};
        bool wanted = scheduler->optimizer->staged || oracle_wants_work(scheduler->oracle);
        if ((wanted && (!scheduler_promote(scheduler, loop->seconds_left, &move, error) ||
                        (!move.taken && !scheduler_propose(scheduler, &move, error)))) ||
            !wait_for_news(loop, move.taken, error))
            return false;
        for (Answer answer; oracle_take(scheduler->oracle, &answer);)
            if (!scheduler_tell(scheduler, answer, error))
                return false;
    }
    return true;
}

/* Nothing here looks at the clock. Once the proposals have ended, turns pass without them, to let the rest out. */
static bool take_turn(Scheduler *scheduler, SearchWindow *window, Error *error) {
    Move move;
    if (!scheduler_promote(scheduler, INFINITY, &move, error))
        return false;
    if (move.taken)
        return window_expect(window, move.ticket, error);
    if (!scheduler_propose(scheduler, &move, error) || (move.taken && !window_expect(window, move.ticket, error)))
        return false;
    window->turn += move.is_new || scheduler->ending;
    return true;
}

/* Trial k is chosen by the trials up to k - width and their promotions, however many more have finished. */
static bool run_window(Loop *loop, SearchWindow *window, Error *error) {
    Scheduler *scheduler = &loop->scheduler;
    while (has_time(loop) && (window->count || !scheduler_is_over(scheduler, INFINITY))) {
        Answer answer;
        while (oracle_take(scheduler->oracle, &answer))
            if (!window_hold(window, answer) && !scheduler_tell(scheduler, answer, error))
                return false;
        while (window_release(window, &answer))
            if (!scheduler_tell(scheduler, answer, error))
                return false;
        bool clear = window_is_clear(window);
        if ((clear && !take_turn(scheduler, window, error)) || !wait_for_news(loop, clear, error))
            return false;
    }
    return true;
}

/* The search goes on from their results, so it waits for them. */
static bool retry_failed(Loop *loop, Error *error) {
    Oracle *oracle = loop->search->oracle;
    if (!oracle_retry_failed(oracle, error))
        return false;
    while (!oracle_is_idle(oracle) && has_time(loop))
        if (!wait_for_news(loop, false, error))
            return false;
    return true;
}

bool loop_run(const Search *search, Sampler *sampler, Ending *ending, Error *error) {
    Loop loop = {.search = search};
    SearchWindow window = {.width = oracle_settings(search->oracle)->search.window};
    bool ok = scheduler_open(&loop.scheduler, search->oracle, sampler, error) &&
              (!search->retry_failed || retry_failed(&loop, error)) && scheduler_begin(&loop.scheduler, error) &&
              (scheduler_has_window(&loop.scheduler) ? run_window(&loop, &window, error) : run_free(&loop, error)) &&
              oracle_cancel(search->oracle, error);
    *ending = loop.scheduler.ending;
    window_free(&window);
    scheduler_close(&loop.scheduler);
    return ok;
}
