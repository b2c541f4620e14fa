"""What past runs of a suite left behind, and what they say when read together."""
