"""Scripted replies in each API's format: `whole(reply, request)` and `stream(reply, request)`."""
