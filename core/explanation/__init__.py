"""What a fitted study or model says about causes and remedies, with no further runs."""
