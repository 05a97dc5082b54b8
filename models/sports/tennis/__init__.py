"""Tennis: its scoring, a point-by-point model and generated matches."""
