"""What a dashboard can be shown: a live run, a recorder in another process, or a recording. Engines are held here."""
