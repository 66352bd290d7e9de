import pytest

import bosco
from lessons import blobs, fitted, varied_table, weather


def star(ax):
    (line,) = [line for line in ax.lines if line.get_marker() == "*"]
    return tuple(line.get_xydata()[0])


def test_like_columns_are_drawn_against_their_thresholds():
    X, y = blobs()
    ax = bosco.plot_splits(fitted(X, y), X, y)
    assert [len(line.get_xdata()) for line in ax.lines] == [199, 199, 1]
    assert star(ax) == pytest.approx((0.314589, 0.398), abs=1e-6)


def test_unlike_columns_are_drawn_against_the_rows_sent_left():
    X, y = weather()
    ax = bosco.plot_splits(fitted(X, y, criterion="entropy", multiway=True), X, y)
    assert star(ax) == pytest.approx((4 / 14, 0.2467), abs=1e-4)


def test_one_column_is_drawn_in_its_own_terms():
    X, y = varied_table(0)
    tree = fitted(X, y)
    assert bosco.plot_splits(tree, X, y, feature="day").get_xticklabels()[0].get_text().startswith("2024-03")
    with pytest.raises(ValueError, match="no split to draw on the column 'night'"):
        bosco.plot_splits(tree, X, y, feature="night")
