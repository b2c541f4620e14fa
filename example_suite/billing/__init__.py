"""A billing agent on the plain `openai` SDK, with no tracing code of its own."""
