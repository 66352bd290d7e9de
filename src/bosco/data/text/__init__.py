"""Numbers, dates and names as files write them. The command line and a model that it fitted both read here.

It needs Polars, which is slow to load, so the rest of `data` imports it only when text turns up.
"""
