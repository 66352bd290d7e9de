"""Growing one tree: its draw of rows, its memory, the loop over its nodes, and parting their rows."""
