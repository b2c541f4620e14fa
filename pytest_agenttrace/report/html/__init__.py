"""Reports as HTML that needs no other file."""
