import math

from scoti.web.charts import BOTTOM, LEFT, RIGHT, TOP, lay_out_chart


def test_axes_end_on_round_numbers_at_the_plots_edges():
    chart = lay_out_chart({"loss": [(1, 0.93), (2, 0.4), (3, math.nan)]})
    assert chart.lines == {"loss": [(1, 0.93), (2, 0.4)]}
    assert (chart.x.ticks, chart.y.ticks) == ([1, 2], [0, 0.2, 0.4, 0.6, 0.8, 1])
    assert [chart.x.place(1), chart.x.place(2)] == [LEFT, RIGHT]
    assert [chart.y.place(0), chart.y.place(1)] == [BOTTOM, TOP]


def test_one_point_can_be_drawn_and_none_gives_no_chart():
    chart = lay_out_chart({"flat": [(5, 0.0)]})
    assert (chart.x.place(5), chart.y.place(0)) == (LEFT, BOTTOM)
    assert lay_out_chart({"empty": []}) is None
