// Tensor cores are refused, but a file may count on this header for its types.
#include "cuda_bf16.h"
#include "cuda_fp16.h"
