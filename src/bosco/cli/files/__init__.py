"""Files as people save them: finding the table in one, and writing tables out."""
