"""One module per framework. Its `seams(target)` yields nothing for a target it does not know.

Classes are recognised by name, so no framework is imported.
"""
