"""The `bosco` command.

`main` declares the commands, and `commands` runs them. `files` finds the table in a file, and `columns`
gives its cells a meaning. `fitting` has the steps of `fit`, whose findings `summary` and `report` present.
Other commands read through `new_rows`.
"""
