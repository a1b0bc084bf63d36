/* bench_sleeper SECONDS: a simulated worker. It sleeps about that long per job, from a fifth to nearly three times it.
 */
#include "base/clock.h"
#include "base/json.h"
#include "base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words) {
    double mean = count > 1 ? text_to_number(words[1], NULL) : 0;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        json_auto_t *job = json_loads(line, 0, NULL);
        Random random = random_start((uint64_t)json_get_integer(job, "seed"), "sleeper");
        double seconds = mean * (0.2 + 2.4 * pow(random_uniform(&random), 2));
        if (seconds > 0)
            clock_sleep(seconds);
        printf("{\"trial\": %lld, \"cost\": %f, \"metrics\": {\"slept\": %f}}\n",
               (long long)json_get_integer(job, "trial"), random_uniform(&random), seconds);
        fflush(stdout);
    }
    free(line);
    return 0;
}
