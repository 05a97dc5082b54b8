"""What the sources of past games share: a paced client with a cache, and the rules that keep the future out."""
