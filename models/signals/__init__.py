"""From a disagreement with the market to a stake, or to the reason for none."""
