"""What learns, and how it is saved."""
