"""The steps of `bosco fit`: preparing the table, training, scoring, and looking for leaks."""
