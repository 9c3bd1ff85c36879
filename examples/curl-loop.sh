#!/usr/bin/env bash
# Drives a study with only bash and curl. With LIMEN_URL and LIMEN_TOKEN exported:
#   ./curl-loop.sh STUDY ./solver.sh
set -euo pipefail
study=$1 solver=$2

# The token goes in through a pipe, because other users can read a command's arguments.
post() {
  curl --silent --show-error --fail --retry 20 --retry-connrefused --retry-max-time 3600 \
    --header @<(printf 'Authorization: Bearer %s' "$LIMEN_TOKEN") --data "$2" "$LIMEN_URL/v1/$1"
}

# The first value of field $1 in the JSON text $2.
field() {
  [[ $2 =~ \"$1\":\"?([^\",}]*) ]] && echo "${BASH_REMATCH[1]}"
}

turn=0 run=$HOSTNAME-$$-$RANDOM
while true; do
  # Asking again with the same key is safe: it returns the same trial.
  answer=$(post "studies/$study/ask" "{\"key\": \"$run-$turn\"}")
  if [[ $answer == *'"trials":[]'* ]]; then
    [[ $(field done "$answer") == true ]] && exit 0
    if [[ $(field paused "$answer") == true ]]; then
      echo "The study is paused: $answer" >&2
      exit 4
    fi
    [[ $(field status "$answer") == queued ]] || turn=$((turn + 1))
    sleep "$(field retry_after "$answer")"
    continue
  fi
  turn=$((turn + 1)) trial=${answer#*'"trials":['}
  if f=$("$solver" "$(field a "$trial")" "$(field b "$trial")"); then
    result="\"y\": {\"f\": $f}"
  elif code=$? && [[ $code =~ ^(129|130|137|143)$ ]]; then
    # A signal from outside says nothing about the point, so another simulator may run it.
    post "trials/$(field id "$trial")/release" "{\"attempt\": $(field attempt "$trial")}" >/dev/null
    exit "$code"
  else
    result="\"failed\": true, \"reason\": \"exit code $code\""
  fi
  echo "$(field id "$trial") $result"
  post "trials/$(field id "$trial")/tell" "{\"attempt\": $(field attempt "$trial"), $result}" >/dev/null
done
