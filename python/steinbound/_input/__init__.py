"""The one way in: containers, options, rows and the loop that feeds them to the core."""
