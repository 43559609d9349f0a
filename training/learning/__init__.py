"""One round of learning: collect experience, work out a loss, and update the student."""
