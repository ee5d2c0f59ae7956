# shellcheck shell=bash
# For scripts that run named steps. Such a script lists them in `all_steps`, and defines `run_step`.
# shellcheck source=tools/setup/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup/common.sh"

# Prints the kB that this machine's processes hold.
memory_in_use() { awk '/^(AnonPages|Shmem):/ { kb += $2 } END { print kb }' /proc/meminfo; }

# measure STEP FOLDER runs the step, leaves its row of the table in FOLDER/row, and sets `status`.
measure() {
  local watcher TIMEFORMAT='%R %U %S'
  memory_in_use >"$2/memory"
  while sleep 0.25 && [[ -e /proc/$$ ]]; do memory_in_use; done >>"$2/memory" &
  watcher=$!
  # In a condition, a command's failure would not end the step.
  set +e
  { time { (set -e && run_step "$1") 2>&3 3>&-; }; } 3>&2 2>"$2/time"
  status=$?
  set -e
  kill "$watcher"
  wait "$watcher" || true
  awk -v step="$1" -v status="$status" '
    FILENAME ~ /memory$/ { peak = $1 > peak ? $1 : peak; next }
    { seconds = $1; processor = $2 + $3 }
    END { printf "%-14s %s %5.0f s, %5.0f s of processor time, %4.1f GB of memory\n",
      step, status ? "FAILED" : "passed", seconds, processor, peak * 1024 / 1e9 }
  ' "$2/memory" "$2/time" >"$2/row"
}

# run_steps [STEP...] runs those, or all. It goes on after a failure, so that one run shows them all.
# shellcheck disable=SC2154 # The caller sets all_steps.
run_steps() {
  (($# > 0)) || set -- "${all_steps[@]}"
  local step folder status rows=() failed=() start=$SECONDS
  for step; do
    [[ " ${all_steps[*]} " == *" $step "* ]] ||
      die "there is no step named $step; there are: ${all_steps[*]}"
  done
  folder=$(mktemp --directory)
  for step; do
    measure "$step" "$folder"
    ((status == 0)) || failed+=("$step")
    rows+=("$(<"$folder/row")")
    say "${rows[-1]}"
  done
  rm -r "$folder"
  if (($# > 1)); then printf '%s\n' "" "${rows[@]}" "In all, $((SECONDS - start)) s" >&2; fi
  ((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
}
