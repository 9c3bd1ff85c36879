"""The surrogates that are not Gaussian processes."""
