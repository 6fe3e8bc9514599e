"""Options that several commands share."""

from pathlib import Path

import click
import platformdirs

from headstart.texture_budget import DEFAULT_TEXTURE_BUDGET_MB, LEAST_TEXTURE_BUDGET_MB, MOST_TEXTURE_BUDGET_MB

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default=platformdirs.user_data_path("headstart"),
    envvar="HEADSTART_DATA",
    show_envvar=True,
    help="The folder where tiles and recordings live.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
texture_budget_option = click.option(
    "--texture-budget",
    metavar="MB",
    type=click.IntRange(LEAST_TEXTURE_BUDGET_MB, MOST_TEXTURE_BUDGET_MB),
    default=DEFAULT_TEXTURE_BUDGET_MB,
    help="The GPU memory that a page may fill with tiles.",
)
