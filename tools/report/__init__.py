"""Reports: self-contained HTML pages, and their short forms for a terminal."""
