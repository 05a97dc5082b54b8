"""A live run: frames to ticks, games joined across feeds, and the runtime that records it all."""
