"""How much GPU memory a page may fill with tiles."""

DEFAULT_TEXTURE_BUDGET_MB = 256
MOST_TEXTURE_BUDGET_MB = 2048
