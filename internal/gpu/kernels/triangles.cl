// Counts triangles w < u < v from rows that hold each vertex's lower neighbours. For each arc
// (v, u), a group of lanes intersects the row of u with the part of v's row before u.
//
// A block owns TK_WINDOW arcs. Both u and w are ends of arcs in v's row, so their counts are kept
// by arc in shared memory, and a hub takes one global atomic for each of its arcs and not for each
// of its triangles.

// Corners are kept for this many arcs from the start of the block's first row, where hubs are.
#define TK_CORNERS (2 * TK_WINDOW)

// Returns the vertex in [lo, hi] whose row holds arc.
TD_INLINE u32 tk_owner(TD_GLOBAL const u64 *offsets, u32 lo, u32 hi, u64 arc) {
  while (lo < hi) {
    u32 middle = hi - (hi - lo) / 2;
    if (offsets[middle] <= arc) {
      lo = middle;
    } else {
      hi = middle - 1;
    }
  }
  return lo;
}

// Returns the first position in [lo, hi) of a row whose end is not below x, or hi.
TD_INLINE u32 tk_seek(TD_GLOBAL const u32 *row, u32 lo, u32 hi, u32 x) {
  while (lo < hi) {
    u32 middle = lo + (hi - lo) / 2;
    if (row[middle] < x) {
      lo = middle + 1;
    } else {
      hi = middle;
    }
  }
  return lo;
}

TD_INLINE u32 tk_mark_of(TD_GLOBAL const u8 *marks, u64 arc) { return marks ? marks[arc] : 1; }

// Adds n to the count of an arc's end.
TD_INLINE void tk_credit(TD_SHARED_PTR u32 *corners, u64 base, TD_GLOBAL const u32 *ends, TD_GLOBAL u64 *counts, u64 arc, u32 n) {
  if (arc - base < TK_CORNERS) {
    td_atomic_add32(corners + (arc - base), n);
  } else {
    td_atomic_add64(counts + ends[arc], (u64)n);
  }
}

// The launch covers the arcs [first, end).
TD_KERNEL_OF(TK_BLOCK) tk_triangles(TD_GLOBAL const u64 *TD_RESTRICT offsets, TD_GLOBAL const u32 *TD_RESTRICT ends,
                       TD_GLOBAL const u8 *TD_RESTRICT marks, TD_GLOBAL u64 *counts, u64 first, u64 end, u32 vertices,
                       u32 shift) {
  TD_SHARED u32 corners[TK_CORNERS];
  TD_SHARED u32 owners[TK_WINDOW]; // v, by arc
  TD_SHARED u32 owned[TK_WINDOW];  // what v gains, by arc
  TD_SHARED u32 span[2];
  u32 t = td_thread(), width = 1u << shift, lane = t & (width - 1);
  u64 lo = first + (u64)td_block() * TK_WINDOW;
  u32 arcs = lo >= end ? 0 : end - lo < TK_WINDOW ? (u32)(end - lo) : TK_WINDOW;
  if (t < 2) span[t] = arcs ? tk_owner(offsets, 0, vertices - 1, lo + t * (arcs - 1)) : 0;
  for (u32 i = t; i < TK_CORNERS; i += TK_BLOCK) corners[i] = 0;
  td_barrier();
  for (u32 i = t; i < arcs; i += TK_BLOCK) {
    owners[i] = tk_owner(offsets, span[0], span[1], lo + i);
    owned[i] = 0;
  }
  u64 base = arcs ? offsets[span[0]] : 0;
  td_barrier();

  for (u32 i = t >> shift; i < arcs; i += TK_BLOCK >> shift) {
    u64 vu = lo + i;
    u32 u = ends[vu];
    u64 row_v = offsets[owners[i]], row_u = offsets[u];
    u32 count_v = (u32)(vu - row_v), count_u = (u32)(offsets[u + 1] - row_u);
    // The lanes walk the shorter row and search the longer.
    bool walk_v = count_v < count_u;
    u64 walked = walk_v ? row_v : row_u, searched = walk_v ? row_u : row_v;
    u32 steps = walk_v ? count_v : count_u, size = walk_v ? count_u : count_v;
    u32 for_v = 0, for_u = 0;
    for (u32 step = lane, at = 0; step < steps; step += width) {
      u32 x = ends[walked + step];
      at = tk_seek(ends + searched, at, size, x);
      if (at == size) break;
      if (ends[searched + at] != x) continue;
      u64 vw = row_v + (walk_v ? step : at), uw = row_u + (walk_v ? at : step);
      for_v += tk_mark_of(marks, uw);
      for_u += tk_mark_of(marks, vw);
      tk_credit(corners, base, ends, counts, vw, tk_mark_of(marks, vu));
    }
    if (for_v) {
      td_atomic_add32(owned + i, for_v);
      tk_credit(corners, base, ends, counts, vu, for_u);
    }
  }
  td_barrier();

  for (u32 i = t; i < TK_CORNERS; i += TK_BLOCK) {
    if (corners[i]) td_atomic_add64(counts + ends[base + i], (u64)corners[i]);
  }
  for (u32 i = t; i < arcs; i += TK_BLOCK) {
    if (owned[i]) td_atomic_add64(counts + owners[i], (u64)owned[i]);
  }
}
