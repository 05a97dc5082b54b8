"""The journal of raw frames and the DuckDB history."""
