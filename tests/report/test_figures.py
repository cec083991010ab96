"""Figures at their printed size."""

import pytest

from selfknow.plots import theme

LONG_LABEL = "local:HuggingFaceTB/SmolLM3-3B,effort=least,max_tokens=2048,weights=int8"


@pytest.mark.parametrize("panels", [1, 2, 3])
def test_a_long_model_name_stays_within_the_figure(panels):
    figure, axes = theme.panels([LONG_LABEL] * panels)
    theme.log_odds_axis(axes[0], "y")
    axes[0].set_ylabel("Chance")
    figure.draw_without_rendering()
    assert max(ax.get_tightbbox().x1 for ax in axes) <= figure.bbox.x1
