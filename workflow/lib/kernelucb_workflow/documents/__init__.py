"""The report, the article and the executed notebooks."""
