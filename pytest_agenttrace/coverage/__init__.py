"""What a suite never sees its tools do, and which changes to a trace it would not notice."""
