"""Blending surrogates, and judging the blend."""
