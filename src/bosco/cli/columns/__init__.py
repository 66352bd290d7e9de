"""What the cells of a column mean: which kind it has, and which levels. `data.text` parses the cells."""
