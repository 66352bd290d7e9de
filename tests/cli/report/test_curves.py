import numpy as np

from bosco.cli.report.curves import draw_curve


def test_points_and_ticks_share_a_scale():
    curve = draw_curve(
        np.array([1, 5, 10]), {"error": np.array([np.nan, 0.4, 0.1])}, ("", ""), "{:g}".format, 5
    )
    assert curve.lines == {"error": "50.00,0.00 100.00,75.00"}
    assert (curve.x_ticks[-1], curve.y_ticks[1], curve.chosen) == ((100, "10"), (75, "0.1"), 50)
