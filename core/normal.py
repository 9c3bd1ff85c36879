"""The standard normal distribution's constants."""

from scipy.special import ndtri

Z95 = float(ndtri(0.975))  # half the width of a 95% interval
