"""The steps from records to a trace. `trace.build` runs them in order."""
