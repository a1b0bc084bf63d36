/* Names such as circle.4a7f.csv, which have the label before a full stop and an ID after it. */
#pragma once

#include "data/labelled/labelled.h"

/* Whether all files are named so, with labels that differ and recur. `as_hashes` asks for IDs that are no numbers. */
bool dotted_names_give_classes(const LabelledFiles *files, bool as_hashes);
bool dotted_label(const Labelling *labelling, Error *error);
