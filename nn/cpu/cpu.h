/* The CPU back end. The environment's NAS_ISA (avx512, avx2 or plain) holds it to an instruction set. */
#pragma once

#include "nn/backend.h"

extern const Backend cpu_backend;
