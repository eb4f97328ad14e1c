// One work-item for each value of a chunk. Arguments are matched by name with the buffers and
// parameters in job.toml. `count` and `first` are the chunk's length and its place in the input.
kernel void find_changes(global const float* x, global float* change, global uint* moves, uint lag,
                         uint count, ulong first) {
  // The work-group counts in fast local memory, and adds to the total once.
  local uint group_moves[2];
  const size_t item = get_local_id(0);
  if (item < 2) group_moves[item] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  // The last work-group may reach past the end of the chunk.
  const size_t i = get_global_id(0);
  if (i < count) {
    // The halo comes first, so value i is x[lag + i], and x[i] is the one `lag` before it. The
    // first values of the whole input have only the halo's zeros before them.
    const float difference = first + i < lag ? 0 : x[lag + i] - x[i];
    change[i] = difference;
    if (difference > 0) atomic_inc(&group_moves[0]);
    if (difference < 0) atomic_inc(&group_moves[1]);
  }

  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < 2) atomic_add(&moves[item], group_moves[item]);
}
