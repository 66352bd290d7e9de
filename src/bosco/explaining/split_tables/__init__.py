"""`split_table`: every split that was open to a node, and the arithmetic of the chosen one."""
