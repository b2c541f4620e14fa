"""Terminal, HTML and Markdown output."""
