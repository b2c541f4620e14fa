"""The `agenttrace` command."""
