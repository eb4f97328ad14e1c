// The tiles that might still hold a line's closest entry, as a binary heap with the least bound on
// top.

#define QUEUE_CAPACITY (2048 / TILE)

typedef struct {
  /// No entry of the tile scores less.
  ulong bound;
  uint tile;
  /// The bound takes the order of characters into account, and only a distance can improve on it.
  uint is_ordered;
} Lead;

static inline void push_lead(Lead* queue, uint* size, Lead lead) {
  uint at = (*size)++;
  for (; at > 0 && lead.bound < queue[(at - 1) / 2].bound; at = (at - 1) / 2) {
    queue[at] = queue[(at - 1) / 2];
  }
  queue[at] = lead;
}

static inline void pop_lead(Lead* queue, uint* size) {
  const Lead last = queue[--*size];
  uint at = 0;
  for (uint child = 1; child < *size; child = 2 * at + 1) {
    // The place just past the end still holds `last`, so it is safe to compare.
    child += queue[child + 1].bound < queue[child].bound;
    if (last.bound <= queue[child].bound) break;
    queue[at] = queue[child];
    at = child;
  }
  queue[at] = last;
}
