"""What a recipe may say, and how a preset or a file becomes a job with nothing left open."""
