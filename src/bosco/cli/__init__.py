"""The `bosco` command. It stands on the public API, and `replacing`.

`main` declares the commands, and `commands` runs them. `files` finds the table in a file, and `columns`
gives its cells a meaning. `fit` then goes through `preparing`, `training` (or `sharding`), `scoring` and
`leaks` to `findings`, which `summary` and `report` present. Other commands read through `new_rows`.
"""
