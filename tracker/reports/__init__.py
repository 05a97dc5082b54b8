"""Self-contained HTML pages of charts."""
