"""What the cells of a column mean: numbers, dates or categories, however they are spelt."""
