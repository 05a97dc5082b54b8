"""The engine, the live and replay runtimes, settings, the command line, the dashboard and reports."""
