"""Work in several processes: a team on one run, or many independent trials."""
