#include "data/repairs.h"

#include "base/files.h"
#include "base/text.h"

/* Without a unit it is the files that count. */
static const struct {
    WarningKind kind;
    const char *unit, *text;
} wordings[REPAIR_COUNT] = {
    [REPAIR_LINES_BEFORE] = {WARNING_LEFT_OUT, "line", "what stands before the first row is passed over"},
    [REPAIR_UNITS_ROW] = {WARNING_LEFT_OUT, "line", "the units below the header are passed over"},
    [REPAIR_LINES_AFTER] = {WARNING_LEFT_OUT, "line", "what follows the last whole row is passed over"},
    [REPAIR_PREFIX] = {WARNING_READING, "line", "a monitor's prefix is passed over"},
    [REPAIR_CLOSING] = {WARNING_READING, "line", "a closing semicolon, or brackets around a row, are passed over"},
    [REPAIR_NAMED_VALUES] = {WARNING_READING, "line", "cells such as name:value are read as named columns"},
    [REPAIR_CLOCK_WRAPS] = {WARNING_READING, "time", "the clock wraps around, and is counted on"},
    [REPAIR_CLOCK_BUNCHES] = {WARNING_READING, NULL, "rows were stamped in bunches, and are spread evenly in time"},
    [REPAIR_UNJOINED_ROWS] = {WARNING_LEFT_OUT, "row", "the time that not all sensors have recorded is left out"},
    [REPAIR_EMPTY_VALUES] = {WARNING_READING, "value", "what is missing gets the value before it"},
    [REPAIR_SHORT_SERIES] = {WARNING_READING, "line", "a short series is filled up with its last value"},
    [REPAIR_SOUND_TAG] = {WARNING_READING, NULL, "a tag before the sound's header is passed over"},
    [REPAIR_SOUND_SIZE] = {WARNING_READING, NULL, "the size in the header is wrong, and that of the file is taken"},
    [REPAIR_SOUND_BITS] = {WARNING_READING, NULL, "24 bits are read out of blocks of 32"},
    [REPAIR_SOUND_CHANNELS] = {WARNING_READING, NULL, "the channels cancel, so the loudest alone is heard"},
    [REPAIR_SOUND_OFFSET] = {WARNING_READING, NULL, "a short clip has an offset, and is filled up with that"},
    [REPAIR_UNUSED_ALPHA] = {WARNING_READING, NULL, "the fourth byte of a BMP is unused, and is not taken for alpha"},
};

void repairs_add(Repairs *sum, const Repairs *more) {
    for (size_t i = 0; i < REPAIR_COUNT; i++)
        sum->counts[i] += more->counts[i];
}

void repairs_count(RepairTally *tally, const Repairs *repairs, const char *file) {
    repairs_add(&tally->total, repairs);
    for (size_t i = 0; i < REPAIR_COUNT; i++)
        if (repairs->counts[i] && !tally->files.counts[i]++)
            tally->firsts[i] = file;
}

void repairs_tell(const RepairTally *tally, const Notifier *notifier) {
    for (size_t i = 0; i < REPAIR_COUNT; i++) {
        size_t count = tally->total.counts[i], files = tally->files.counts[i];
        if (!files)
            continue;
        Path amount = {""}, others = {""};
        if (wordings[i].unit)
            amount = path_format("%s %s%s ", label_count((int64_t)count).text, wordings[i].unit, count > 1 ? "s" : "");
        if (files > 1)
            others = path_format("%s files, such as ", label_count((int64_t)files).text);
        notify_warning(notifier, wordings[i].kind, "%s: %sin %s%s", wordings[i].text, amount.text, others.text,
                       tally->firsts[i]);
    }
}

void repairs_tell_of(const Repairs *repairs, const char *file, const Notifier *notifier) {
    RepairTally tally = {0};
    repairs_count(&tally, repairs, file);
    repairs_tell(&tally, notifier);
}
