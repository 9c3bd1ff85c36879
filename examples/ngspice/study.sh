#!/usr/bin/env bash
# How likely is a filter to cut off below 1300 Hz? Needs `limen serve` and ngspice. Run it from here.
# The cut-off is 1 / (2 pi R C), which is log-normal, so the answer is known: 0.0308.
set -euo pipefail

limen declare filter --output cutoff \
  --input 'resistance=lognormal(mean=1000,sd=50)' \
  --input 'capacitance=lognormal(mean=1e-7,sd=1e-8)'
limen study create filter --below 1300 --budget 16
limen run filter --parallel 2 --template filter.cir.template -- ngspice -b filter.cir
limen study show filter
