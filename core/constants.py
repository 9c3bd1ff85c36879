"""The settings that several modules share. Any other stands beside the code that it tunes."""

# Samples enough to tune a few dozen hyperparameters, at milliseconds for each factorisation.
SUBSET = 300
# The most samples in one exact Kriging, which then takes seconds and 200 MB to factorise.
EXACT_SAMPLES = 5000
# With fewer samples than this for each input, a fit cannot tell shapes apart.
SAMPLES_PER_INPUT = 15
# Beyond this many, no affordable sample can estimate a term for every pair of inputs.
MANY_INPUTS = 50
# Points that explore the inputs, enough to find a region that holds a thousandth of the measure.
POPULATION = 2048
# Importance-sampled nodes of an integral. Its relative error is then a few percent.
NODES = 512

# Standard deviations within which a value is plausible, and past which tails are not trusted.
PLAUSIBLE_SDS = 3.0
# A difference of log likelihoods that settles a comparison: odds of about 150 to 1.
DECISIVE = 5.0
# A model with less weight than this does not repay the time that its predictions take.
NEGLIGIBLE_WEIGHT = 0.02
# The share of an output's range below which a difference is of no practical account.
RESOLUTION = 1e-3
