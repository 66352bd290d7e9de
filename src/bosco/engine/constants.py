"""Numbers that growing, predicting and explaining must agree on."""

NONE = -1  # in place of an index
BEYOND = 2**31 - 1  # above every rank and label; it pads the last vector of a node
TIE = 1e-12  # of a node's impurity: well above rounding, well below any difference that matters
