# shellcheck shell=bash
# What the tests of the package share.

step() { printf '\n== %s\n' "$*"; }

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect TEXT COMMAND...: the command succeeds and prints just this.
expect() {
  local output
  output=$("${@:2}") || fail "${*:2}"
  [[ $output == "$1" ]] || fail "${*:2}: expected \"$1\", got \"$output\""
}

# expect_refusal PATTERN COMMAND...: the command fails, and says something that matches.
expect_refusal() {
  local output
  if output=$("${@:2}" 2>&1); then fail "${*:2}: succeeded"; fi
  grep -E -- "$1" <<<"$output" || fail "${*:2}: expected /$1/, got \"$output\""
}

# Waits up to a minute for the command to succeed.
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || fail "still not true after a minute: $*"
    sleep 0.1
  done
}

# Prints the record of this number, as append takes it and as read gives it.
record() { echo "{\"token\":\"t$1\",\"features\":{\"label\":[$1]}}"; }
