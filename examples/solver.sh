#!/usr/bin/env bash
# A stand-in for your solver: prints the Branin function at a (-5 to 10) and b (0 to 15).
LC_ALL=C awk -v a="$1" -v b="$2" 'BEGIN {
  pi = atan2(0, -1)
  valley = b - 5.1 * a^2 / (4 * pi^2) + 5 * a / pi - 6
  printf "%.17g\n", valley^2 + 10 * (1 - 1 / (8 * pi)) * cos(a) + 10
}'
