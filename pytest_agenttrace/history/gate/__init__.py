"""The reasons to hold a deploy. Whatever the run files leave in doubt is one."""
