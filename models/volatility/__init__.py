"""What a price path says: drift, diffusion and jumps."""
