"""A developer assistant that answers from the docs of Skiff, an invented job queue."""
