"""Our search beside gepa's default settings, on the same tests and the same model."""
