"""Reading prices: odds formats, the overround, and what a venue's book says. Only `batch` needs numpy."""
