"""Read users' tables and feed lists, and turn their columns into features.

`table.read_table` gets rows of text from `text_files`, `workbook` or `parquet`, and `layout` finds
the header among them. `cells` says what a cell's text means. `columns` decides what each column
holds, and hands the typed columns to the learner. `items` reads a table as a catalogue, and `opml`
reads a feed list.
"""
