"""A fitted tree in words: text, rules, DOT and tables. The plots start here too."""
