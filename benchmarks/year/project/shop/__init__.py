"""The support agent of an invented shop."""
