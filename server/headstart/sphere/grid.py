"""The one fixed grid that forecasts are given on: 5° cells, laid out like an equirectangular picture."""

import numpy as np

STEP_DEG = 5.0
ROWS, COLUMNS = 36, 72
YAW_EDGES_DEG = np.linspace(-180.0, 180.0, COLUMNS + 1)
PITCH_EDGES_DEG = np.linspace(90.0, -90.0, ROWS + 1)
YAW_CENTRES_DEG = YAW_EDGES_DEG[:-1] + STEP_DEG / 2
PITCH_CENTRES_DEG = PITCH_EDGES_DEG[:-1] - STEP_DEG / 2
