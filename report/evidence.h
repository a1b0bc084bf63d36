/* What the trials' first trainings say of how good their candidates are, on one scale: the log of the cost. */
#pragma once

#include "report/additive.h"
#include "report/record.h"

/* Sets the model's values, and the trial of each. Of a long run it takes an even sample. A pruned trial gets the cost
 * that it would likely have reached, and a diverged one the worst that was measured. Other failures say nothing of the
 * cost, and nor do shortened trainings. There are no values if a cost is negative. */
void evidence_gather(const History *history, Additive *model, const Trial *trials[MOST_CASES]);
