"""Recommending in use: one engine on the library's learner, its state file, and articles.

`state_file` holds the items, and `records` the rewards and decisions. `engine` keeps a `model` up
to date with them, for the commands and for `python_api`. `contexts` reads the contexts.
"""
