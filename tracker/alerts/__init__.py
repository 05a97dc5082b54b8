"""What is worth interrupting someone for, and how it reaches them. No screen is needed."""
