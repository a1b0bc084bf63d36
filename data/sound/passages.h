/* Sound for events: each file is a stream. A clip is one example, and a long recording is cut into several. */
#pragma once

#include "data/sound/sound_files.h"

/* All sounds, with their tracks of labels. Background noise is one more normal recording. */
extern const FileKind stream_kind;
/* A DecodedSound then has the frames of all the file's windows, once each. Its context is a SoundTarget. */
FileDecoder stream_file_decode;

/* Frees the sounds' frames. */
bool passages_collect(const Labelling *labelling, const SoundTables *tables, DecodedSound *sounds,
                      Collection *collection, Error *error);
