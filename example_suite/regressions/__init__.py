"""Three harmless-looking edits to the billing agent, and the tests that catch them."""
