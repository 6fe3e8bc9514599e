"""The store's tables. Every change here needs a migration: stored recordings must open in every later release."""

from sqlalchemy import JSON, Column, DateTime, Double, ForeignKey, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

scenes = Table(
    "scenes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
)

packs = Table(
    "packs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("scene_id", ForeignKey("scenes.id"), nullable=False),
    Column("levels", JSON, nullable=False),
)

viewings = Table(
    "viewings",
    metadata,
    Column("id", Text, primary_key=True),
    Column("pack_id", ForeignKey("packs.id"), nullable=False),
    Column("viewer", Text, nullable=False),
    # By the visitor's clock, which may be wrong; then by the server's, which is late if the link was down.
    Column("started_at", DateTime(timezone=True), nullable=False),
    Column("received_at", DateTime(timezone=True), nullable=False),
    Column("input", Text, nullable=False),
    Column("consent", Text, nullable=False),
    Column("device", Text, nullable=False),
    Column("frusta", JSON, nullable=False),
    Column("rotation", JSON, nullable=False),
    Column("forecaster", Text, nullable=False),
    Column("policy", Text, nullable=False),
)

batches = Table(
    "batches",
    metadata,
    Column("viewing_id", ForeignKey("viewings.id", ondelete="CASCADE"), primary_key=True),
    Column("sequence", Integer, primary_key=True),
    Column("poses", LargeBinary, nullable=False),
    Column("shown", LargeBinary, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("viewing_id", ForeignKey("viewings.id", ondelete="CASCADE"), primary_key=True),
    Column("sequence", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("t_s", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("detail", JSON, nullable=False),
)
