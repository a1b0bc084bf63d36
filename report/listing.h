/* A record as text, CSV and JSON. */
#pragma once

#include "encoding/feasibility.h"
#include "report/record.h"

#include <stdio.h>

/* For people. It may hold any bytes of a user's, so the caller makes it safe for where it goes. */
void listing_add_warnings(Buffer *out, const RunRecord *record);
void listing_add_overview(Buffer *out, const RunRecord *record);
void listing_add_best(Buffer *out, const RunRecord *record);
/* The winner's choices, and which of them mattered; nothing if the run has none. */
void listing_add_effects(Buffer *out, const RunRecord *record);
void listing_add_layers(Buffer *out, const Architecture *architecture, Limits limits);
/* What ends a search's output. `int8_score` is whole lines, or empty. */
bool listing_add_winner(Buffer *out, const RunRecord *record, Limits limits, const char *int8_score, Error *error);
/* An option, which may be empty, and its value as a shell takes it. */
void listing_add_word(Buffer *out, const char *option, const char *word);
/* How to repeat the run into a new folder: a shell command, if its data has a path. */
void listing_add_command(Buffer *out, const RunRecord *record);

bool listing_write_csv(FILE *file, const RunRecord *record, Error *error);
bool listing_write_json(FILE *file, const RunRecord *record, Error *error);
