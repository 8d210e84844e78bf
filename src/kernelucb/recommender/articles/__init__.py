"""Articles from the feeds of a state.

`fetching` picks feeds, gets them through `download` and `parsing`, and hands their entries to
`store`, which keeps the new ones. `ranking` orders the unread articles.
"""
