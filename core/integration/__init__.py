"""Integrals over the standard normal measure, of integrands with thin or rare support."""
