"""Head traces: the store, tables of traces, and export."""
