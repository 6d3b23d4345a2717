// Maps a range or a list of vertices, and lists the chosen ones.
TD_KERNEL_OF(TK_BLOCK) tk_map(TK_PARAMETERS) {
  TK_OPEN;
  TK_EACH_CHUNK(chunk, tk_chunks(w, 0)) {
    u32 i = chunk * TK_BLOCK + td_thread();
    if (i >= w->job.count) break;
    u32 v = tk_item(w, i);
    td_state s = w->states[v];
    if (td_map(&w->fault, &w->program, tk_vertex(w, v), &s)) tk_activate(w, v, &s);
    w->states[v] = s;
  }
  tk_close(w);
}
