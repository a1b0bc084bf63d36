/* Finds examples that are copies of one another. Each of these links them, and is false if memory runs out. */
#pragma once

#include "data/splits/links.h"

/* Equal examples, unless their values are so common that they repeat by chance. */
bool copies_link_equal(const Dataset *examples, Links *links);
/* Pictures and sequences that differ by little but noise and brightness. */
bool copies_link_near(const Dataset *examples, Links *links);
/* Files whose names differ by the marks that tools give to changed copies, as in cat_jpg.rf.5e1f.jpg or cat_flip.jpg.
 */
bool copies_link_named(const Dataset *examples, Links *links);
