"""Reports: each is one HTML file, with its figures and tables also saved for publication."""
