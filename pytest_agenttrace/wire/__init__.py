"""One module per model API, each yielding neutral requests and replies."""
