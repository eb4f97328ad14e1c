// Counts lines such as
//
//     192.0.2.7 - - [10/Oct/2024:13:55:36 +0000] "GET / HTTP/1.1" 200 512 "-" "curl/8.1" 0.042
//
// by their status (200) and their time in seconds (0.042).

#include <clyoke/text.h>

// Places in a row of the histogram, as job.toml names them.
#define REQUESTS 0
#define FASTEST 1
#define UNTIMED 6

typedef struct {
  uint status;  // 0 for a malformed line
  uint column;
  uint ms;
} Request;

/// Three quoted fields may hold spaces and numbers, so the line is split at its quotes. nginx
/// writes a quote within a field as \x22.
Request parse(Text rest) {
  const Request malformed = {0, UNTIMED, 0};
  for (int quote = 0; quote < 2; quote++) text_next_field(&rest, '"');
  Text status_and_size = text_next_field(&rest, '"');
  for (int quote = 3; quote < 6; quote++) text_next_field(&rest, '"');

  Text word = text_next_word(&status_and_size);
  long status;
  if (!text_next_long(&word, &status) || word.size > 0) return malformed;
  if (status < 100 || status >= STATUSES) return malformed;

  word = text_trim(rest);
  if (text_is(word, "-")) return (Request){status, UNTIMED, 0};
  float seconds;
  if (!text_next_float(&word, &seconds) || word.size > 0 || signbit(seconds)) return malformed;
  const uint ms = convert_uint_sat_rte(1000 * seconds);
  return (Request){status, FASTEST + (ms >= 10) + (ms >= 100) + (ms >= 1000) + (ms >= 10000), ms};
}

kernel void count_requests(global const uchar* log, global const uint2* log_spans, uint count,
                           global uint* histogram, global uint* slowest_ms) {
  // Most lines fall into the same few bins. If all work-items added straight to the total they
  // would queue up, so each group counts in local memory and adds to the total once.
  local uint bins[STATUSES * COLUMNS];
  local uint slowest[STATUSES];
  const uint item = get_local_id(0);
  for (uint i = item; i < STATUSES * COLUMNS; i += GROUP) bins[i] = 0;
  for (uint i = item; i < STATUSES; i += GROUP) slowest[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint begin = get_group_id(0) * LINES, end = min(begin + LINES, count);
  for (uint i = begin + item; i < end; i += GROUP) {
    const Request request = parse(text_line(log, log_spans, i));
    atomic_inc(&bins[request.status * COLUMNS + request.column]);
    atomic_max(&slowest[request.status], request.ms);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint status = item; status < STATUSES; status += GROUP) {
    const uint row = status * COLUMNS;
    uint requests = 0;
    for (uint i = row + FASTEST; i < row + COLUMNS; i++) {
      if (bins[i] > 0) atomic_add(&histogram[i], bins[i]);
      requests += bins[i];
    }
    if (requests == 0) continue;
    atomic_add(&histogram[row + REQUESTS], requests);
    atomic_max(&slowest_ms[status], slowest[status]);
  }
}
