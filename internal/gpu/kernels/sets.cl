// The kernels that need no program.

// Enters the listed vertices in the launch's bitmaps, or with TK_UNMARK takes them out of the
// frontier's.
TD_KERNEL_OF(TK_BLOCK) tk_mark(TK_PARAMETERS) {
  TK_OPEN;
  TK_EACH_CHUNK(chunk, tk_chunks(w, 0)) {
    u32 i = chunk * TK_BLOCK + td_thread();
    if (i >= w->job.count) break;
    if (w->job.task == TK_UNMARK) {
      tk_remove(w->frontier, tk_item(w, i));
    } else {
      tk_enter(w, tk_item(w, i));
    }
  }
}

// Adds up the degrees of the listed vertices.
TD_KERNEL_OF(TK_BLOCK) tk_measure(TK_PARAMETERS) {
  TK_OPEN;
  TK_EACH_CHUNK(chunk, tk_chunks(w, 0)) {
    u32 i = chunk * TK_BLOCK + td_thread();
    if (i < w->job.count) w->arcs += w->degrees[tk_item(w, i)];
  }
  tk_close(w);
}
