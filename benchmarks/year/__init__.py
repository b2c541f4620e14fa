"""A year of weekly deploys, on a scripted model."""
