"""One module per span convention, each yielding neutral records."""
