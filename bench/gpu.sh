#!/usr/bin/env bash
# Checks and times the GPU path, from a prebuilt binary, in under 8 minutes on a machine with a card.
#
#   bench/gpu.sh [TANDEM]
#
# DEVICE       what --on is given (default: gpu)
# BFS_SCALE    of the Kronecker graph that is searched (default: 26)
# RANK_SCALE   of the one for PageRank (default: 24)
# PYTHON       a Python with CuPy or PyTorch, to time cuSPARSE beside PageRank (default: python3)
# SPMV         "scipy" times a CPU library in cuSPARSE's place, to try this script without a card
set -euo pipefail

tandem=${1:-./tandem}
device=${DEVICE:-gpu}
bfs_graph=kron:${BFS_SCALE:-26}
rank_graph=kron:${RANK_SCALE:-24}
rounds=20
deadline=410 # leaves the minute that the last CSR product may take
failed=0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# limited COMMAND... runs within the time that is left, so that a hang still leaves the rows above it.
limited() {
  local left=$((deadline - SECONDS))
  ((left > 0)) && timeout "$left" "$@" && return
  echo "FAILED or out of time: $*" >&2
  failed=1
  return 1
}

# field NAME prints the first number of that name in the last report.
field() { grep -o "\"$1\": *[-+0-9.e]*" "$work/report.json" | head -n 1 | sed 's/.*: *//'; }

calc() { awk "BEGIN { printf \"%.4g\", $1 }"; }

# run ARGUMENT... leaves the top row in $work/top.csv and the report in $work/report.json.
run() { limited "$tandem" "$@" --quiet --top 1 -o "$work/top.csv" --report "$work/report.json"; }

time_pagerank() {
  local graph=$work/rank.tdm precision ours theirs
  limited "$tandem" convert "$rank_graph" "$graph" --quiet || return 0
  for precision in single double; do
    run pagerank "$graph" --on "$device" --precision $precision --iterations $rounds --trials 5 || continue
    ours=$(calc "$(field run) / $rounds * 1000")
    echo "| PageRank iteration, $precision, \`$rank_graph\` | $ours ms |"
    if theirs=$(timeout 60 "${PYTHON:-python3}" "$(dirname "$0")/spmv.py" "$graph" $precision "${SPMV:-}"); then
      echo "| CSR product by ${theirs#* }, $precision | ${theirs%% *} ms, so Tandem is $(calc "${theirs%% *} / $ours")x |"
    else
      echo "| CSR product, $precision | not timed: needs CuPy or PyTorch |"
    fi
  done
  if run pagerank "$graph" --on "cpu,$device" --iterations $rounds --trials 3; then
    echo "| PageRank iteration, double, with the CPU | $(calc "$(field run) / $rounds * 1000") ms |"
  fi
  rm "$graph"
}

# time_bfs counts as Graph500 does, a search of the giant component as all 16 * 2^scale edges drawn.
time_bfs() {
  local graph=$work/bfs.tdm source seconds=0 searches=0
  limited "$tandem" convert "$bfs_graph" "$graph" --quiet || return 0
  for ((source = 0; searches < 4 && source < 40; source++)); do
    run bfs "$graph" --on "$device" --source $source --parents --trials 5 || return 0
    # The deepest vertex is at most two steps from a source outside the giant component.
    (($(tail -n 1 "$work/top.csv" | cut -d, -f2) > 2)) || continue
    seconds=$(calc "$seconds + $(field run)")
    searches=$((searches + 1))
  done
  if ((searches > 0)); then
    echo "| BFS with parents copied to the host, \`$bfs_graph\`, $searches sources |" \
      "$(calc "$seconds / $searches * 1000") ms, $(calc "16 * $(field vertices) * $searches / $seconds / 1e9") GTEPS |"
  fi
}

limited "$tandem" devices --check || true
printf '\n| on %s | |\n|---|---|\n' "$device"
time_pagerank
time_bfs
exit $failed
